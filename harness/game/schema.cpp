#include "harness/game/schema.h"

#include "netem/base/random.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

Controls controls_of(const Layout& input) {
  Controls controls;
  for (const Field& field : input.game_fields()) {
    const bool is_bytes = field.spec.type == FieldType::kBytes;
    const bool is_whole = is_bytes || (field.is_ranged() && !field.is_continuous());
    Control control{"", field.spec.min, field.spec.max, is_whole};
    if (!field.is_ranged()) control = {"", is_bytes ? 0.0 : -1.0, is_bytes ? 255.0 : 1.0, is_whole};
    for (std::uint32_t part = 0; part < field.value_count; ++part)
      controls.emplace_back(control).name = field.component_name(part);
  }
  return controls;
}

/// Rounds each value to its precision and clamps it to its range. Returns false if any value was clamped.
bool round_all(const double* values, double* rounded, std::size_t count, const double* __restrict per_unit,
               const double* __restrict lowest, const double* __restrict highest, const double* __restrict precision) {
  std::uint64_t excess_bits = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const double whole = Quantizer::to_whole(values[index] * per_unit[index]);
    const double within = Quantizer{.lowest = lowest[index], .highest = highest[index]}.clamp(whole);
    excess_bits |= std::bit_cast<std::uint64_t>(whole - within);
    rounded[index] = within * precision[index];
  }
  return excess_bits == 0;
}

}  // namespace

void Layout::add(const FieldSpec& spec, bool is_game_field) {
  if (find(spec.name) != nullptr) throw InputError("there is already a field {}", quote(spec.name));
  if (fields.size() == kMaxFields)
    throw InputError("over the limit of {} fields; join some into one field of bytes", kMaxFields);
  Field& field = fields.emplace_back(spec);
  field.first_value = value_count;
  field.first_word = word_count;
  for (std::uint32_t word = 0; word < field.word_count; ++word)
    word_sizes.push_back({field.bits_of_word(word), bit_mask(field.bits_of_word(word))});
  all_fields = bit_mask(++field_count);
  word_count += field.word_count;
  first_words.push_back(word_count);
  bits += field.bits;
  if (!is_game_field) return;
  ensure(game_field_count + 1 == fields.size(), "the game's fields come before the scenario's");
  ++game_field_count;
  value_count += field.value_count;
  is_all_ranged = is_all_ranged && field.is_ranged();
  for (unsigned part = 0; field.is_ranged() && part < field.value_count; ++part) {
    const Quantizer& steps = ranged.emplace_back(field.locate(part)).quantizer;
    // Adding 0.0 turns -0.0 into 0.0, so that clamping never gives a negative zero.
    columns.lowest.push_back(steps.lowest + 0.0);
    columns.highest.push_back(steps.highest + 0.0);
    columns.per_unit.push_back(steps.per_unit);
    columns.precision.push_back(steps.precision);
  }
}

void Layout::quantize(const double* values, Word* words) const {
  if (!is_all_ranged) {
    for (const Field& field : game_fields()) field.quantize(values + field.first_value, words + field.first_word);
    return;
  }
  Word word = 0;
  for (const PackedScalar& part : ranged) {
    const Word step = part.quantizer.to_word(part.quantizer.nearest(*values++));
    words[part.word] = word = part.shift == 0 ? step : word | step << part.shift;
  }
}

void Layout::dequantize(const Word* words, double* values) const {
  if (!is_all_ranged) {
    for (const Field& field : game_fields()) field.dequantize(words + field.first_word, values + field.first_value);
    return;
  }
  for (const PackedScalar& part : ranged) *values++ = part.of(words);
}

std::vector<double> Layout::neutral_values() const {
  std::vector<double> values(value_count);
  snap(values.data(), std::vector<Word>(word_count).data());
  return values;
}

bool Layout::round(const double* values, double* rounded, Word* words) const {
  if (!is_all_ranged) [[unlikely]] {
    quantize(values, words);
    dequantize(words, rounded);
    return false;
  }
  return round_all(values, rounded, value_count, columns.per_unit.data(), columns.lowest.data(), columns.highest.data(),
                   columns.precision.data());
}

const Field* Layout::find(std::string_view name) const {
  for (const Field& field : fields)
    if (field.spec.name == name) return &field;
  return nullptr;
}

std::vector<std::string> Layout::game_field_names() const {
  return to_strings(game_fields(), [](const Field& field) { return field.spec.name; });
}

double Layout::synthesize(std::uint64_t key, double seconds, Word* words) const {
  double unchanged_until_seconds = HUGE_VAL;
  for (const Field& field : scenario_fields()) {
    const std::uint64_t field_key = scramble(key + field.first_word);
    const double phase = to_unit_interval(field_key);
    const auto version = static_cast<std::int64_t>(seconds * field.spec.changes_hz + phase);
    field.synthesize(field_key, version, words + field.first_word);
    if (field.spec.changes_hz <= 0) continue;
    // A little early, so that rounding cannot hide a change.
    const double next_seconds = (static_cast<double>(version) + 0.999 - phase) / field.spec.changes_hz;
    unchanged_until_seconds = std::min(unchanged_until_seconds, next_seconds);
  }
  return unchanged_until_seconds;
}

const Field* Layout::first_difference(const double* a, const double* b) const {
  for (const Field& field : game_fields()) {
    const double* first = a + field.first_value;
    if (!std::equal(first, first + field.value_count, b + field.first_value)) return &field;
  }
  return nullptr;
}

FieldMask Layout::differing_fields(const double* a, const double* b, double tolerance_steps) const {
  FieldMask differing = 0;
  for (const Field& field : game_fields())
    for (std::uint32_t part = 0; part < field.value_count; ++part)
      if (field.differs(a + field.first_value, b + field.first_value, part, tolerance_steps))
        differing |= mask_of(field);
  return differing;
}

VectorAccessor::VectorAccessor(const Layout& layout, std::string_view name) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    for (const Field& field : layout.game_fields()) {
      const bool whole = field.spec.type == FieldType::kVec3 && field.spec.name == name;
      const bool single = field.spec.type == FieldType::kFloat &&
                          (field.spec.name == fmt::format("{}_{}", name, std::string_view("xyz")[axis]) ||
                           (axis == 1 && field.spec.name == fmt::format("vertical_{}", name)));
      if (!whole && !single) continue;
      axes_[axis] = field.locate(whole ? axis : 0);
      fields_ |= layout.mask_of(field);
    }
  }
  is_one_word_ = std::has_single_bit(fields_) && axes_[2].shift > 0;
}

void VectorAccessor::set(double* values, const Vec3& vector) const {
  const std::array<double, 3> parts{vector.x, vector.y, vector.z};
  for (std::size_t axis = 0; axis < 3; ++axis)
    if (axes_[axis].bits > 0) values[axes_[axis].value] = parts[axis];
}

std::string Schema::name_of(std::uint32_t slot, const Field* field, std::uint32_t part) const {
  const Kind& kind = kind_at(slot);
  const std::string name = fmt::format("{} {}", kind.name, slot - kind.first_slot);
  return field == nullptr ? name : name + ", field " + field->component_name(part);
}

double Schema::half_extent_m() const {
  const Layout& layout = player().layout;
  const FieldSpec& first = layout.first_of(VectorAccessor(layout, "position").fields()).spec;
  return std::max(std::abs(first.min), std::abs(first.max));
}

void Schema::finish() {
  kind_of_slot.clear();
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    Kind& kind = kinds[index];
    kind.first_slot = slot_count();
    kind_of_slot.insert(kind_of_slot.end(), kind.capacity, static_cast<std::uint8_t>(index));
    kind.position = VectorAccessor(kind.layout, "position");
    kind.velocity = VectorAccessor(kind.layout, "velocity");
    for (std::size_t field = 0; field < kind.layout.game_field_count; ++field) {
      const FieldSpec& spec = kind.layout.fields[field].spec;
      if (spec.name == "rotation" && spec.type == FieldType::kQuaternion) kind.rotation_field = field;
    }
  }
  controls = controls_of(input);
  shooting_values.clear();
  for (const Field& field : input.game_fields())
    if (field.spec.shoots) shooting_values.push_back(field.first_value);
}

}  // namespace netplay
