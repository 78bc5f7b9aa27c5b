#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// The game's own entities have the slots below this number. The scenario's entities follow them.
inline std::uint32_t game_slot_count(const Schema& schema) {
  return schema.kinds[schema.game_kind_count - 1].end_slot();
}

/// A game's world together with what netplay does to it after each step: save an entity, round it to the precision of
/// the wire, and restore it. Hosts, peers, clients and `netplay check` all use it, so a check tests what a run does.
class Stepper : public World {
 public:
  /// The save buffer has this many extra values, so that a game's `save` that writes too many corrupts no memory.
  static constexpr std::size_t kSpareValues = 16;

  struct Settled {                   ///< What `settle` learned about an entity.
    std::uint32_t identity = 0;      ///< What the game's `save` returned. 0 if the entity does not exist.
    bool is_known_in_range = false;  ///< If false, some value may be outside its declared range.
  };

  Stepper(const Scenario& scenario, std::uint64_t seed, bool is_host)
      : World(scenario.game, scenario.schema, seed, scenario.player_count(), 1 / scenario.rates.tick_hz, is_host),
        schema_(scenario.schema),
        snaps_state_(scenario.prediction.snap_state),
        unrounded_(schema_.max_per_entity(&Layout::value_count) + kSpareValues),
        values_(unrounded_.size()),
        words_(schema_.max_per_entity(&Layout::word_count)) {}

  bool snaps_state() const { return snaps_state_; }  ///< Whether state is rounded to wire precision each step.

  /// Reads an entity into `values`. With prediction.snap_state they are rounded, and the game continues from the
  /// rounded values. `words`, if given, may be overwritten with the entity's quantized form.
  Settled settle(std::uint32_t slot, double* values, Word* words = nullptr) {
    const std::uint32_t kind = schema_.kind_of_slot[slot];
    const std::uint32_t index = slot - schema_.kinds[kind].first_slot;
    const Layout& layout = schema_.kinds[kind].layout;
    const std::uint32_t identity = save(kind, index, unrounded_.data());
    if (identity == 0) return {};
    if (!snaps_state_) {
      std::copy_n(unrounded_.begin(), layout.value_count, values);
      // Only a host passes `words`. It needs the ranges checked, and rounding is the quickest way to do that.
      return {identity, words != nullptr && layout.round(values, values_.data(), words)};
    }
    const bool is_in_range = layout.round(unrounded_.data(), values, words != nullptr ? words : words_.data());
    restore(kind, index, values);
    return {identity, is_in_range};
  }
  /// With prediction.snap_state, saves and restores an entity as `settle` does, but unrounded. Otherwise does nothing.
  void settle_unrounded(std::uint32_t slot) {
    if (snaps_state_ && save(slot, unrounded_.data()) != 0) restore(slot, unrounded_.data());
  }
  /// Puts an entity into the state in which `settle` left it, given the values that the game saved then.
  void restore_settled(std::uint32_t slot, const double* unrounded) {
    restore(slot, snaps_state_ ? rounded(slot, unrounded).data() : unrounded);
  }
  /// An entity's values as the wire would carry them. They are valid until the next use of this Stepper.
  std::span<const double> rounded(std::uint32_t slot, const double* unrounded) {
    const Layout& layout = schema_.kind_at(slot).layout;
    layout.round(unrounded, values_.data(), words_.data());
    return {values_.data(), layout.value_count};
  }
  /// The buffer that the game's `save` wrote to in the last `settle`, with the spare values.
  std::span<double> unrounded() { return unrounded_; }

 private:
  const Schema& schema_;
  bool snaps_state_;  ///< Whether state is rounded to wire precision after each step (prediction.snap_state).
  std::vector<double> unrounded_;  ///< The values that the game's `save` last wrote.
  std::vector<double> values_;     ///< The result of `rounded`, and scratch space for `settle`.
  std::vector<Word> words_;        ///< Scratch space for an entity's quantized form.
};

}  // namespace netplay
