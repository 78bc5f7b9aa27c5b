#include "harness/game/schema.h"

namespace netplay {
namespace {

struct SpecialName {
  std::string_view name;
  FieldType type;
  std::string_view meaning;
  unsigned axes;  ///< A bit for each of x, y and z.
};

constexpr auto kSpecialNames = std::to_array<SpecialName>({{"position", FieldType::kVec3, "position", 7},
                                                           {"position_x", FieldType::kFloat, "position", 1},
                                                           {"position_y", FieldType::kFloat, "position", 2},
                                                           {"vertical_position", FieldType::kFloat, "position", 2},
                                                           {"position_z", FieldType::kFloat, "position", 4},
                                                           {"velocity", FieldType::kVec3, "velocity", 7},
                                                           {"velocity_x", FieldType::kFloat, "velocity", 1},
                                                           {"velocity_y", FieldType::kFloat, "velocity", 2},
                                                           {"vertical_velocity", FieldType::kFloat, "velocity", 2},
                                                           {"velocity_z", FieldType::kFloat, "velocity", 4},
                                                           {"rotation", FieldType::kQuaternion, "rotation", 7}});

}  // namespace

void check_special_field(const Layout& layout) {
  const FieldSpec& added = layout.fields.back().spec;
  for (const SpecialName& special : kSpecialNames) {
    if (special.name != added.name) continue;
    if (special.type != added.type) {
      throw InputError("netplay reads the {} from a field of this name, so make it a {} or rename it", special.meaning,
                       field_type_names()[static_cast<std::size_t>(special.type)]);
    }
    for (const SpecialName& other : kSpecialNames) {
      const bool overlaps = &other != &special && other.meaning == special.meaning && (other.axes & special.axes) != 0;
      if (!overlaps || layout.find(other.name) == nullptr) continue;
      throw InputError("{} already gives that part of the {}; rename one", other.name, special.meaning);
    }
  }
}

}  // namespace netplay
