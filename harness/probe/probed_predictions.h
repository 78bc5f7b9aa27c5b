#pragma once

#include <deque>

#include "harness/observer/timed_path.h"
#include "harness/observer/worst_moments.h"
#include "harness/probe/probe.h"
#include "harness/probe/probed_delivery.h"

namespace netplay {

/// Goes through each real client's commands and corrections in order, once the server has applied or missed them. It
/// gives each correction its cause, and collects the PredictionClues from which findings are made.
class ProbedPredictions {
 public:
  ProbedPredictions(Recorder& recorder, EvidenceCheck& evidence) : recorder_(recorder), delivery_(recorder, evidence) {}

  /// The position and the `fields` of a `predict` or `apply` probe, laid out as the journal's fields are. It is valid
  /// until the next call. Throws InputError if there are too many fields, or one has changed its length.
  std::span<const double> state_of(const Probe& probe);
  void take_prediction(std::uint32_t client, const CommandEvent& command);  ///< Call it once the journal has it.
  void take_application(std::uint32_t client, Nanos predicted_ns, Nanos applied_ns);
  void take_reconciliation(std::uint32_t client, Nanos now_ns, const Vec3& moved);
  /// Examines the commands whose fate is known by this time. One that was predicted after `end_ns` may be in flight.
  void catch_up(Nanos now_ns, Nanos end_ns = kNever);

 private:
  struct Reconciliation {
    Nanos time_ns = 0;
    Vec3 moved;
  };
  struct Step {  ///< A predicted command, and the reconciliations between the previous command and it.
    std::int64_t number = 0;
    Nanos predicted_ns = 0;
    std::vector<Reconciliation> reconciliations;
  };
  struct FieldTrack {  ///< One field of one client, as of its newest applied command.
    double error = 0;
    double lowest = HUGE_VAL, highest = -HUGE_VAL;  ///< The range of its true values.
    Nanos differs_since_ns = kNever;
    Nanos wrong_since_ns = kNever;  ///< Since when it has been clearly wrong, or kNever.

    /// Widens the range of true values, and returns how far the predicted ones are from them.
    double take_values(const Journal::StateField& field, const Journal::CommandRecord& command);
  };
  struct Client {
    std::deque<Step> steps;                       ///< Those that have not been examined, oldest first.
    std::vector<Reconciliation> reconciliations;  ///< Those since the newest step.
    std::optional<Journal::CommandRecord> last_applied;
    bool follows_lost = false;  ///< Some command was lost after `last_applied`.
    /// After a lost command, errors are normal until a reconciliation at this time or later. Otherwise it is empty.
    std::optional<Nanos> unsettled_until_ns;
    Nanos last_reconciled_ns = -kNever;
    Nanos correction_time_ns = 0;    ///< How long the server's newest state takes to correct the client, at most.
    Ring<TimedPosition> true_steps;  ///< The movement in each true step of the last second.
    std::vector<FieldTrack> fields;  ///< In the order of the journal's fields.
    bool was_spoiled = false;        ///< The current error began with a reconciliation.
    std::string first_wrong_field = "position";  ///< The field with which the current error began.
  };

  Client& client_at(std::uint32_t client);  ///< Adds the client if it is new.
  void examine(std::uint32_t index, const Step& step, const Journal::CommandRecord& command);
  /// `is_clean` is false if a lost command may explain the errors.
  void follow_fields(std::uint32_t index, const Journal::CommandRecord& command, bool is_clean, bool was_reconciled);
  void follow_movement(std::uint32_t index, const Journal::CommandRecord& command, const Vec3& moved, bool is_clean);
  bool is_near_other_player(std::uint32_t index, const Vec3& position) const;
  std::optional<Cause> cause_of(std::uint32_t index, const Reconciliation& correction);
  void add_corrections(std::uint32_t index, std::span<const Reconciliation> reconciliations);

  Recorder& recorder_;
  Journal& journal_ = recorder_.journal;
  ProbedDelivery delivery_;
  WorstMoments worst_moments_{recorder_};
  std::vector<Client> clients_;
  std::vector<double> state_;  ///< The buffer that `state_of` returns.
};

}  // namespace netplay
