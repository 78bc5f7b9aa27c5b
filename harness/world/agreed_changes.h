#pragma once

#include <set>

#include "harness/world/shadow_worlds.h"

namespace netplay {

/// Remembers the changes to a player's fields that a client has predicted exactly, to avoid false reports of differing
/// code. Suppose both sides regenerate 0.05 health, and only the host subtracts 0.2 for standing in lava. The results
/// differ, but the code is shared, and the proof is that the same +0.05 was correct at other times.
class AgreedChanges {
 public:
  explicit AgreedChanges(const Layout& layout) : layout_(layout) {}

  /// Records that one command changed the `agreed` fields from `before` to `on_client`, and that the host did the same.
  void note(const double* before, const double* on_client, FieldMask agreed) {
    for (FieldMask left = agreed; left != 0;) {
      const Field& field = layout_.fields[pop_field(left)];
      for (std::uint32_t value = field.first_value; value < field.first_value + field.value_count; ++value)
        if (changes_.size() < kMaxChanges)
          changes_.insert({value, std::round(in_precision_steps(field, on_client[value] - before[value]))});
    }
    changed_fields_ |= agreed;
  }

  /// Whether the client's change in this divergence was correct at another time. A divergence that the player's own
  /// button causes is never explained in this way, because a client should predict it.
  bool explains(const Divergence& divergence) const {
    if (divergence.is_from_button) return false;
    const double steps = in_precision_steps(*divergence.field, divergence.on_client - divergence.before);
    const std::uint32_t value = divergence.field->first_value + divergence.part;
    return changes_.contains({value, std::floor(steps)}) || changes_.contains({value, std::ceil(steps)});
  }
  /// Whether the client has ever predicted a change of this field correctly.
  bool has_changed(const Field& field) const { return (changed_fields_ & layout_.mask_of(field)) != 0; }

 private:
  static constexpr std::size_t kMaxChanges = 100'000;  ///< Once this many distinct changes are known, no more are kept.

  static double in_precision_steps(const Field& field, double change) {
    return field.spec.precision > 0 && field.is_continuous() ? change / field.spec.precision : change;
  }

  const Layout& layout_;  ///< The fields of a player's state.
  /// Pairs of a value's index and its change, in steps of the field's precision.
  std::set<std::pair<std::uint32_t, double>> changes_;
  FieldMask changed_fields_ = 0;  ///< The fields that have had at least one correctly predicted change.
};

}  // namespace netplay
