#pragma once

#include <array>

#include "bots/controls.h"
#include "harness/game/field.h"

namespace netplay {

using FieldMask = std::uint64_t;                  ///< A set of a layout's fields. Bit N stands for field N.
constexpr std::size_t kMaxFields = kMaxWordBits;  ///< The most fields that one input or one kind can have.

/// Clears the lowest set bit of a mask, and returns its index. The mask must not be 0.
inline unsigned pop_field(FieldMask& mask) {
  const auto index = static_cast<unsigned>(std::countr_zero(mask));
  mask &= mask - 1;
  return index;
}

/// The fields of an input or of an entity. The game's fields come first, and exist both as values (doubles) and as
/// quantized words. The fields that the scenario adds follow, and exist only as words.
struct Layout {
  struct WordSize {
    unsigned bits = 0;  ///< How many bits of the word are sent.
    Word mask = 0;      ///< Has those bits set.
  };

  std::vector<Field> fields;
  // These two are a compact copy of what the codec's inner loops need of `fields`.
  std::vector<WordSize> word_sizes;
  std::vector<std::uint32_t> first_words{0};  ///< By field, and then `word_count`.
  FieldMask all_fields = 0;                   ///< Has the bit of every field set.
  std::size_t game_field_count = 0;           ///< How many of `fields` the game declares.
  std::uint32_t value_count = 0;              ///< How many doubles the game's fields have.
  std::uint32_t word_count = 0;               ///< How many quantized words all the fields have.
  std::uint32_t bits = 0;                     ///< The size of all the fields in a packet.
  std::uint32_t field_count = 0;              ///< The size of `fields`.
  std::vector<PackedScalar> ranged;           ///< Each component of the game's fields, except quaternions and bytes.
  /// The game's fields include no quaternion or bytes, so quantizing a rounded state again gives the same words.
  bool is_all_ranged = true;
  /// The quantizers of `ranged` as a structure of arrays, so that the compiler can vectorize `round`.
  struct {
    std::vector<double> per_unit, lowest, highest, precision;
  } columns;

  /// Appends a field of the game, or else of the scenario. Throws InputError for a bad, repeated or excess field.
  void add(const FieldSpec& spec, bool is_game_field);
  const Field* find(std::string_view name) const;  ///< Null if there is no such field.
  std::vector<std::string> game_field_names() const;
  std::span<const Field> game_fields() const { return std::span(fields).first(game_field_count); }
  std::span<const Field> scenario_fields() const { return std::span(fields).subspan(game_field_count); }

  /// Calls `use(index, size)` for each word of the fields in a mask, in order.
  [[gnu::always_inline]] void for_each_word(FieldMask mask, const auto& use) const {
    const WordSize* const sizes = word_sizes.data();
    if (word_count == field_count) {
      while (mask != 0) {
        const std::size_t word = pop_field(mask);
        use(word, sizes[word]);
      }
      return;
    }
    while (mask != 0) {
      const std::uint32_t* const first = &first_words[pop_field(mask)];
      for (std::size_t word = first[0], end = first[1]; word < end; ++word) use(word, sizes[word]);
    }
  }

  void quantize(const double* values, Word* words) const;    ///< Encodes the game's fields. It skips the scenario's.
  void dequantize(const Word* words, double* values) const;  ///< Decodes the game's fields.
  /// Quantizes `values` into `words`, and then replaces `values` by what a receiver would decode.
  void snap(double* values, Word* words) const {
    quantize(values, words);
    dequantize(words, values);
  }
  std::vector<double> neutral_values() const;  ///< The values of an all-zero input, as a receiver would decode them.
  /// A faster `snap` that writes the values to `rounded`, which may be `values`. It writes `words` only if
  /// `is_all_ranged` is false. Returns false if a value was clamped to its range, or if that is unknown because
  /// `is_all_ranged` is false.
  bool round(const double* values, double* rounded, Word* words) const;
  /// Generates the words of the scenario's fields for a time. Each entity or player passes a different `key`.
  /// Returns a time in seconds before which they stay the same.
  double synthesize(std::uint64_t key, double seconds, Word* words) const;
  /// The first of the game's fields in which `a` and `b` are not exactly equal, or null.
  const Field* first_difference(const double* a, const double* b) const;
  /// The game's fields in which `a` and `b` differ by more than the tolerance. See `Field::differs`.
  FieldMask differing_fields(const double* a, const double* b, double tolerance_steps) const;
  /// The first field in a mask. The mask must not be 0.
  const Field& first_of(FieldMask mask) const { return fields[pop_field(mask)]; }
  FieldMask mask_of(const Field& field) const { return FieldMask{1} << static_cast<unsigned>(&field - fields.data()); }
};

/// Reads and writes an entity's position or velocity, which a game declares as one vec3 or as a float for each axis.
class VectorAccessor {
 public:
  VectorAccessor() = default;
  /// Finds the game's vec3 field `name`, or its floats NAME_x, NAME_y (or vertical_NAME) and NAME_z.
  VectorAccessor(const Layout& layout, std::string_view name);

  bool exists() const { return fields_ != 0; }  ///< Whether the game declares any axis of it.
  Vec3 of_values(const double* values) const {  ///< Reads the vector from an entity's array of values.
    if (is_one_word_) return {values[axes_[0].value], values[axes_[0].value + 1], values[axes_[0].value + 2]};
    return {value_of(values, axes_[0]), value_of(values, axes_[1]), value_of(values, axes_[2])};
  }
  Vec3 of_words(const Word* words) const {  ///< Decodes the vector from an entity's quantized words.
    if (!is_one_word_) return {axes_[0].of(words), axes_[1].of(words), axes_[2].of(words)};
    const PackedScalar& x = axes_[0];
    const Word from_y = words[x.word] >> x.bits;
    return {x.quantizer.value_of(words[x.word] & x.mask), x.quantizer.value_of(from_y & x.mask),
            x.quantizer.value_of(from_y >> x.bits)};
  }
  void set(double* values, const Vec3& vector) const;  ///< Writes the declared axes into an entity's values.
  FieldMask fields() const { return fields_; }         ///< The fields that hold the vector's axes.
  double coarsest_step() const {                       ///< The largest precision of any axis.
    return std::max({axes_[0].quantizer.precision, axes_[1].quantizer.precision, axes_[2].quantizer.precision});
  }

 private:
  static double value_of(const double* values, const PackedScalar& axis) {  ///< Reads one axis, or 0 if undeclared.
    return axis.bits == 0 ? 0 : values[axis.value];
  }

  std::array<PackedScalar, 3> axes_{};  ///< An axis that is not declared has 0 bits, and reads as 0.
  bool is_one_word_ = false;            ///< Whether the vector is a vec3 whose three axes share one quantized word.
  FieldMask fields_ = 0;
};

/// The path of a scenario's entities. kLinear goes straight and bounces off the walls. kWander also turns at random.
enum class MotionType : std::uint8_t { kStatic, kOrbit, kWander, kLinear };

/// How the entities of a kind that the scenario declares move, spawn and despawn.
struct Motion {
  MotionType type = MotionType::kStatic;
  double radius_m = 0;  ///< The radius of an orbit.
  double speed_m_per_s = 0;
  std::uint32_t standing_count = 0;  ///< How many entities exist for the whole run. Others spawn and despawn.
  double spawn_rate_hz = 0;          ///< How many more entities spawn each second.
  double lifetime_seconds = 0;       ///< How long each spawned entity exists.
};

struct Kind {  ///< A type of entity, such as the player or a ball.
  std::string name;
  Layout layout;  ///< The fields that each entity of this kind has.
  /// Each entity has a slot, which is its index in the world. A kind's slots are consecutive, and player N has slot N.
  std::uint32_t first_slot = 0;
  std::uint32_t capacity = 0;    ///< The most entities of this kind that can exist at once.
  bool compensated = false;      ///< Shots can hit entities of this kind, and lag compensation rewinds them.
  bool predicted = false;        ///< Clients simulate entities of this kind together with their own player.
  bool is_drawn_ahead = false;   ///< Clients draw this kind at predicted positions, without interpolation.
  double hit_radius_m = 0.5;     ///< The radius of the sphere that a shot must hit.
  double send_rate_hz = 0;       ///< How many times a second this kind is sent. 0 means in every snapshot.
  double priority = 1;           ///< The kind's weight when a snapshot is over its budget. Higher is sent more often.
  std::optional<Motion> motion;  ///< Set only for a kind that the scenario declares.
  VectorAccessor position;       ///< Reads and writes an entity's position, if the kind declares one.
  VectorAccessor velocity;       ///< Reads and writes an entity's velocity, if the kind declares one.
  std::optional<std::size_t> rotation_field;  ///< The index of the kind's quaternion field "rotation", if any.

  bool is_static() const { return motion && motion->type == MotionType::kStatic; }  ///< Its entities never move.
  std::uint32_t end_slot() const { return first_slot + capacity; }                  ///< One past this kind's last slot.
};

struct GameMetric {  ///< Names a metric that the game declares and samples itself. Results show it as game.NAME.
  std::string name;
  std::string unit;  ///< The unit that reports print after its values.
};

/// The inputs, kinds and fields of a game. The host and the clients all know it before a run starts.
struct Schema {
  Layout input;                      ///< The fields of one player's input for one tick.
  std::vector<Kind> kinds;           ///< The player, the game's other kinds, then the scenario's.
  std::size_t game_kind_count = 0;   ///< How many of `kinds` the game declares, including the player.
  std::vector<std::string> effects;  ///< The names of the game's one-time effects, such as a sound.
  std::vector<GameMetric> metrics;   ///< The metrics that the game declares, and measures itself.
  std::vector<std::string> bots;     ///< The names of the bot behaviors that the game itself provides.
  // `finish` computes `kind_of_slot`, `controls` and `shooting_values`.
  std::vector<std::uint8_t> kind_of_slot;      ///< For each slot: an index into `kinds`.
  Controls controls;                           ///< The name and range of each input value, for bots.
  std::vector<std::uint32_t> shooting_values;  ///< The indices of the input values that may fire a shot.

  const Kind& player() const { return kinds[0]; }  ///< The kind of the players' entities.
  const Kind& kind_at(std::uint32_t slot) const { return kinds[kind_of_slot[slot]]; }
  std::uint32_t slot_count() const { return static_cast<std::uint32_t>(kind_of_slot.size()); }
  std::span<const Kind> non_player_game_kinds() const { return std::span(kinds).subspan(1, game_kind_count - 1); }
  /// The largest `value_count` or `word_count` of any kind, for sizing a buffer that fits any entity.
  std::uint32_t max_per_entity(std::uint32_t Layout::* count) const {
    std::uint32_t largest = 0;
    for (const Kind& kind : kinds) largest = std::max(largest, kind.layout.*count);
    return largest;
  }
  /// Names an entity, and optionally a field, for a message: "car 2, field velocity.x".
  std::string name_of(std::uint32_t slot, const Field* field = nullptr, std::uint32_t part = 0) const;
  /// How far from the centre of the world a player can be along x, by the declared range of its position.
  double half_extent_m() const;
  /// Whether any input that can fire a shot is not 0.
  bool may_shoot(const double* input_values) const {
    bool any = false;
    for (const std::uint32_t index : shooting_values) any = any || input_values[index] != 0;
    return any;
  }
  /// Call this once all kinds are added. It assigns the slots, and finds each kind's position, velocity and rotation.
  void finish();
};

constexpr std::size_t kMaxKinds = 64;            ///< The most entity kinds that a run can have, including the player.
constexpr std::uint32_t kMaxEntities = 100'000;  ///< The most entities that can exist at once, over all kinds.

}  // namespace netplay
