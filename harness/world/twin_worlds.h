#pragma once

#include "harness/world/stepper.h"

namespace netplay {

/// Some commands of one player, and the state that they start from.
struct Passage {
  std::uint32_t player = 0;
  const double* state = nullptr;
  std::span<const double* const> commands;
  /// The entity that is judged: the player, or one of a predicted kind.
  std::uint32_t subject = player;
  const double* subject_state = state;
};

/// Worlds that run the same code agree exactly. This much of a field's precision is left for a physics engine's noise.
constexpr double kTwinToleranceSteps = 0.1;

/// The value in which two worlds first differ.
struct Parting {
  const Field* field = nullptr;
  std::uint32_t part = 0;
  double on_host = 0;
  double on_client = 0;
  std::size_t command = 0;  ///< Of the passage.
  bool is_from_rest = false;
  // These are only for a difference in one command.
  double before = 0;
  /// A button changes the field on the host, and does nothing to it on the client.
  bool is_from_button = false;
};

/// A host's world and a client's, with one player in both, and another only as a passage's subject. They get the same
/// state and commands, so neither the network nor another player can part them. The host's own entities run on in a
/// time of their own.
class TwinWorlds {
 public:
  /// How long a timer that differs may take to move the player.
  static constexpr double kSecondsToShow = 3;

  /// The subject's state in each twin. Both are empty if either twin ended or replaced it.
  struct Outcomes {
    std::vector<double> on_host, on_client;
  };
  struct Contact {
    bool affects_client = false;
    std::optional<Parting> difference{};
  };

  /// How long a passage must be for `lasting_difference` to take none of its commands twice.
  static std::size_t ticks_to_judge(const Scenario& scenario);

  /// As a control, the host's twin can be a second client.
  TwinWorlds(const Scenario& scenario, std::uint64_t seed, bool has_host = true);

  /// Plays a passage in both, rounding as a run does. Afterwards `on_host` and `on_client` have its subject.
  void play(const Passage& passage);
  const std::vector<double>& on_host() const { return host_.subject; }
  const std::vector<double>& on_client() const { return client_.subject; }
  const double* no_input() const { return no_input_.data(); }

  /// A field of the subject that the client's `restore` does not set.
  const Field* left_out_field(const Passage& passage);
  /// How far apart the client's player ends when it plays a passage after different pasts, as replays make it do.
  double replay_gap_m(const Passage& passage);
  /// Likewise for any field of the subject: the first that ends differently.
  const Field* unrepeatable_field(const Passage& passage);
  /// Finds code that differs between host and client. What the host does only now and then, or through an entity that
  /// the client lacks, does not count.
  std::optional<Parting> lasting_difference(const Passage& passage);
  /// Plays a passage's first command. Finds a field of the player, other than its position, that the client changes
  /// differently than the host. A field that only the host changes, such as a score, does not count. `real_outcome` is
  /// the state that the real host reached; it shows whether the host's twin acts like the real one.
  std::optional<Parting> field_difference(const Passage& passage, const double* real_outcome);
  /// Whether that difference shows at any moment of the host's world, and not through an entity that the client lacks.
  bool is_difference_in_code(const Passage& passage, const double* real_outcome, const Field& field);
  /// Whether the client's player differs in its path, its effects or another field, if it starts with the field
  /// as it is in `other_state`.
  bool affects_client(const Passage& passage, const Field& field, const double* other_state);
  /// Plays a passage's first command.
  Outcomes outcomes_of(const Passage& passage);
  /// What the player does to the subject in that command. `without` has the outcomes with the player far away.
  Contact contact_in(const Passage& passage, const Outcomes& without);

 private:
  struct Twin {
    Stepper world;
    std::vector<double> subject{};
    std::uint64_t subjects_identity = 0;
  };

  /// A command's first time, with or without rounding after it, or its replay, in which effects are muted.
  enum class Step : std::uint8_t { kFirst, kRounded, kReplay };
  /// What is done to the entities that a client lacks, to learn whether they matter.
  enum class Disturbance : std::uint8_t { kNone, kRemove, kToZero, kToMin, kToMax };

  void seat(std::uint32_t player, std::optional<std::uint32_t> other_player = {});
  /// Returns false if either twin ended or replaced the subject in it, as by a respawn.
  bool play_first_command(const Passage& passage);
  bool is_from_button(const Passage& passage, const Parting& difference);
  bool do_client_paths_differ(const Passage& passage, const std::vector<double>& a, const std::vector<double>& b,
                              FieldMask compared_too = 0);
  void begin(const Passage& passage);
  void copy_to_client();
  void step(Twin& twin, const double* input, Step kind = Step::kFirst);
  void idle(double seconds);
  bool read(Twin& twin, std::uint32_t slot);
  std::optional<Parting> parts_in_window(const Passage& passage, std::size_t window);
  std::optional<Parting> parts_later(const Passage& passage);
  std::optional<Parting> parts_in_each(const Passage& passage, std::size_t windows);
  std::optional<Parting> confirm(const Passage& passage, std::size_t windows);
  void disturb(std::uint32_t slot, Disturbance disturbance);
  void play_in(Twin& twin, const Passage& passage, std::size_t ticks, Disturbance disturbance = Disturbance::kNone);
  /// Judges by one field, if it is given, and otherwise by the subject's position.
  bool feels_what_client_lacks(const Passage& passage, std::size_t ticks, const Field* field = nullptr);
  /// The subject's state after each of several replays in the client's twin.
  std::vector<std::vector<double>> replay_outcomes(const Passage& passage, std::size_t replays);
  bool are_apart(std::uint32_t slot, const Vec3& a, const Vec3& b) const;
  Vec3 position_in(const Twin& twin, std::uint32_t slot) const {
    return schema_.kind_at(slot).position.of_values(twin.subject.data());
  }

  const Scenario& scenario_;
  const Schema& schema_;
  std::size_t window_ticks_;
  Twin host_;
  Twin client_;
  std::optional<std::uint32_t> player_;
  std::optional<std::uint32_t> other_player_;
  /// The player, and the predicted entities that the client has.
  std::vector<std::uint32_t> shared_slots_;
  std::vector<std::uint32_t> shared_before_;
  std::vector<std::uint32_t> lacked_slots_;
  /// The subject in the client's twin, before the command that `play_first_command` last played.
  std::vector<double> client_start_;
  std::vector<double> no_input_;
  std::vector<double> scratch_values_;
};

}  // namespace netplay
