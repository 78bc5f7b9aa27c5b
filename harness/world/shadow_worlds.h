#pragma once

#include "harness/world/stepper.h"

namespace netplay {

/// Consecutive commands of one player, and the player's state before the first of them.
struct InputSequence {
  std::uint32_t player = 0;
  const double* state = nullptr;            ///< The player's field values before the first command.
  std::span<const double* const> commands;  ///< The input values of each command, one for each tick, oldest first.
  /// The slot and the starting state of the entity to compare: the player itself, or a predicted entity such as a ball.
  std::uint32_t subject = player;
  const double* subject_state = state;  ///< The starting field values of `subject`, the entity to compare.
};

/// Worlds that run the same code agree exactly, but this fraction of a field's precision is allowed for physics noise.
constexpr double kShadowToleranceSteps = 0.1;

/// A value in which a host's world and a client's world differ, after the same state and commands.
struct Divergence {
  const Field* field = nullptr;  ///< The field that differs.
  std::uint32_t part = 0;        ///< The component of the field, such as 1 for y.
  double on_host = 0;            ///< The value in the host's world after the command.
  double on_client = 0;          ///< The value in the client's world after the command.
  double before = 0;             ///< The value before the command. Only the tests of a single command set it.
  std::size_t command = 0;       ///< The index in the InputSequence of the command after which they differ.
  bool is_from_rest = false;     ///< The difference was found by giving the command to a player at rest.
  bool is_from_button = false;   ///< A button changes the field on the host, and does not change it on the client.
};

/// Two extra copies of the game, a host's and a client's, for finding faults in its prediction. Both get the same state
/// and commands, and hold a second player only if it is the subject, so neither the network nor a third
/// player can make them diverge. Entities that only the host has are not reset between tests.
class ShadowWorlds {
 public:
  /// How long a test waits for a differing field, such as a cooldown, to affect the player's movement.
  static constexpr double kLookAheadSeconds = 3;

  /// The subject's state in each world after one command. Both are empty if either world removed or respawned it.
  struct Outcomes {
    std::vector<double> on_host, on_client;
  };
  struct Contact {                ///< The result of testing whether the player pushes or otherwise affects the subject.
    bool affects_client = false;  ///< The player affected the subject in the client's world.
    std::optional<Divergence> divergence{};  ///< Set if the host's world had a clearly different result.
  };

  /// How many commands `persistent_divergence` plays. It repeats a sequence that is shorter.
  static std::size_t ticks_to_compare(const Scenario& scenario);

  /// If `has_host` is false, both worlds are clients. That is a control experiment: they should never diverge.
  ShadowWorlds(const Scenario& scenario, std::uint64_t seed, bool has_host = true);

  /// Plays a sequence in both worlds, rounding as a run does. `on_host` and `on_client` then have the subject's state.
  void play(const InputSequence& inputs);
  const std::vector<double>& on_host() const { return host_.subject; }      ///< The subject's last state on the host.
  const std::vector<double>& on_client() const { return client_.subject; }  ///< The subject's last state on the client.
  const double* no_input() const { return no_input_.data(); }  ///< A command with every control at its neutral value.

  /// Returns a field of the subject that the game's `restore` does not set on the client, or null.
  const Field* unrestored_field(const InputSequence& inputs);
  /// Replays a sequence on the client several times from one state, and returns how far the final position varies.
  double replay_gap_m(const InputSequence& inputs);
  /// Replays a sequence on the client several times from one state, and returns a field whose result varies, or null.
  const Field* unrepeatable_field(const InputSequence& inputs);
  /// Finds movement code that differs between host and client. It ignores what the host does only occasionally, such
  /// as a gust of wind, and what is caused by entities that the client does not simulate.
  std::optional<Divergence> persistent_divergence(const InputSequence& inputs);
  /// Plays the first command, and finds a field of the player, other than its position, that the client changes
  /// differently than the host. It ignores a field that only the host changes, such as a score. The shadow host must
  /// also be closer than the client to `real_outcome`, the state that the real host reached.
  std::optional<Divergence> field_divergence(const InputSequence& inputs, const double* real_outcome);
  /// Whether `field_divergence` finds `field` at 8 different times, and host-only entities are not the cause.
  bool is_caused_by_code(const InputSequence& inputs, const double* real_outcome, const Field& field);
  /// Whether the client's path, effects or other fields change if `field` starts with its value from `other_state`.
  bool affects_client(const InputSequence& inputs, const Field& field, const double* other_state);
  Outcomes first_command_outcomes(const InputSequence& inputs);  ///< Plays only the first command.
  /// Finds how the player affects the subject in the first command. `without` was played with the player far away.
  Contact first_command_contact(const InputSequence& inputs, const Outcomes& without);

 private:
  struct Side {  ///< One of the two worlds, and the last state read of the subject (the entity under test).
    Stepper world;
    std::vector<double> subject{};       ///< The values that `read` last saved.
    std::uint64_t subject_identity = 0;  ///< What the game's `save` returned for it. 0 if it does not exist.
  };

  /// kRounded rounds the state after the step. kReplay mutes the command's effects, as reconciliation does.
  enum class Step : std::uint8_t { kUnrounded, kRounded, kReplay };
  /// How to change the entities that only the host has, to learn whether they affect the subject.
  enum class Disturbance : std::uint8_t { kNone, kRemove, kToZero, kToMin, kToMax };

  /// Something that only the host does can last a while, so a divergence must show at this many different times.
  static constexpr int kAttempts = 8;
  /// The host's world runs on for this long before the second attempt, twice as long before the third, and so on.
  static constexpr double kFirstPauseSeconds = 0.37;

  /// Removes the current players from both worlds and adds the given ones, which resets the game's undeclared state.
  void rejoin_players(std::uint32_t player, std::optional<std::uint32_t> other_player = {});
  void reset_to_start(const InputSequence& inputs);  ///< Puts both worlds into the sequence's starting state.
  void copy_to_client();  ///< Makes the client's players and predicted entities the same as the host's.
  void step(Side& side, const double* input, Step kind = Step::kUnrounded);  ///< One tick of the player's `input`.
  void idle_host(double seconds);             ///< Runs only the host's world, with neutral input.
  bool read(Side& side, std::uint32_t slot);  ///< Saves an entity into `side.subject`. False if it does not exist.
  bool play_first_command(const InputSequence& inputs);  ///< Returns false if the subject was removed or respawned.
  /// Whether the divergence disappears when the first command is played with all its buttons released.
  bool is_from_button(const InputSequence& inputs, const Divergence& divergence);
  /// Whether the client's player moves differently from state `a` than from state `b`, within kLookAheadSeconds.
  /// Unless `compared_too` is 0, a difference in those fields or in the one-time effects also counts.
  bool do_client_paths_differ(const InputSequence& inputs, const std::vector<double>& a, const std::vector<double>& b,
                              FieldMask compared_too = 0);
  /// Plays window number `window` (about 0.1 s) of the commands in both worlds. Empty unless their paths diverge.
  std::optional<Divergence> divergence_in_tick_window(const InputSequence& inputs, std::size_t window);
  /// Finds a field that differs now, such as a cooldown, and whose host value would later change the client's path.
  std::optional<Divergence> later_path_divergence(const InputSequence& inputs);
  /// Returns the divergence in the first window of about 0.1 s, but only if all `windows` in a row diverge.
  std::optional<Divergence> divergence_in_every_window(const InputSequence& inputs, std::size_t windows);
  /// Returns `divergence_in_every_window` if it shows at kAttempts different times, and no host-only entity causes it.
  std::optional<Divergence> divergence_in_every_attempt(const InputSequence& inputs, std::size_t windows);
  void disturb_host_only_entity(std::uint32_t slot, Disturbance disturbance);
  /// Whether host-only entities affect the given field of the player or, without a field, the subject's position.
  bool depends_on_host_only_entities(const InputSequence& inputs, std::size_t ticks, const Field* field = nullptr);
  /// Returns the subject's final state for each of several replays on the client.
  std::vector<std::vector<double>> replay_outcomes(const InputSequence& inputs, std::size_t replays);
  bool are_apart(std::uint32_t slot, const Vec3& a, const Vec3& b) const;  ///< By over 0.1 of the position precision.
  Vec3 position_in(const Side& side, std::uint32_t slot) const {  ///< From the last `read`, which must be of `slot`.
    return schema_.kind_at(slot).position.of_values(side.subject.data());
  }

  const Scenario& scenario_;
  const Schema& schema_;
  Side host_;                            ///< The shadow host's world. It is a second client's if `has_host` was false.
  Side client_;                          ///< The shadow client's world.
  std::optional<std::uint32_t> player_;  ///< The player that both worlds hold now, if any.
  std::optional<std::uint32_t> other_player_;  ///< A second player, present only while it is the subject.
  std::vector<std::uint32_t> shared_slots_;    ///< The players and the predicted entities that exist in both worlds.
  std::vector<std::uint32_t> previous_shared_slots_;  ///< `shared_slots_` before the last `copy_to_client`.
  std::vector<std::uint32_t> host_only_slots_;        ///< The slots of the game's kinds that clients do not predict.
  std::vector<double> client_start_;                  ///< The client's subject before the last `play_first_command`.
  std::vector<double> no_input_;
  std::vector<double> scratch_values_;
};

}  // namespace netplay
