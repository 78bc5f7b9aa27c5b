#pragma once

#include "harness/probe/evidence_check.h"

namespace netplay {

/// Sets a real client's commands and reconciliations beside its packets in the journal, and collects DeliveryClues.
class ProbedDelivery {
 public:
  ProbedDelivery(Recorder& recorder, EvidenceCheck& evidence) : recorder_(recorder), evidence_(evidence) {}

  /// False while an event of the scenario, such as an outage, disturbs the client, and for a second after it.
  bool is_connected(std::uint32_t client, Nanos time_ns) {
    return !evidence_.is_disturbed(client, {time_ns - kSecond, time_ns});
  }
  void take_application(std::uint32_t client, Nanos predicted_ns, Nanos applied_ns);
  /// `until_next` lasts from the prediction of a command to that of the next.
  void take_outcome(std::uint32_t client, Window until_next, bool was_applied);
  void take_reconciliation(std::uint32_t index, Nanos now_ns, bool has_moved);

 private:
  struct Client {
    DeliveryClues::LateRun late_run;
    /// How long the server holds its commands on purpose, against jitter: the lowest mean wait so far, up to 200 ms.
    double buffer_ms = 200;
    Ratio recent_wait_ms;
    Nanos reconciled_ns = kNever;  ///< When it last reconciled.
    Nanos usual_pause_ns = 0;      ///< A moving average of the time between its reconciliations.
    bool prints_every_reconciliation = false;
  };

  Client& client_at(std::uint32_t client);  ///< Adds the client if it is new.
  DeliveryClues& clues_of(std::uint32_t client) { return recorder_.measurements.clients[client].delivery_clues; }
  /// The client's recent packets. It has none in saved logs, among peers, or as a listen server's own player.
  const Ring<PacketRecord>& packets_of(std::uint32_t client, Direction direction) const;
  bool were_snapshots_sent(std::uint32_t client, Window pause) const;
  void examine_pause(std::uint32_t client, Window pause);

  Recorder& recorder_;
  EvidenceCheck& evidence_;
  std::vector<Client> clients_;
};

}  // namespace netplay
