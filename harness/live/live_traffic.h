#pragma once

#include "harness/live/live_relays.h"
#include "harness/match/network.h"
#include "harness/probe/probe_events.h"

namespace netplay {

/// Measures what the packets of a real game show: its rates, its silences (the times between two packets in one
/// direction), and how long players wait. Only probes show when a client has left on purpose, and they can arrive
/// seconds late, so the samples are stored until the run ends. Its functions take times on the run's loop.
class LiveTraffic {
 public:
  LiveTraffic(Recorder& recorder, Network& network, LiveRelays& relays);

  void start_warmup(Nanos now_ns);
  void start_measuring(Nanos now_ns);  ///< Starts every link's first silence. Earlier packets are ignored.

  void program_started(std::uint32_t player, Nanos now_ns);  ///< The player counts as present from its first packet.
  /// A packet has entered a link. `sender` is empty for the server.
  void packet_sent(std::uint32_t connection, std::optional<std::uint32_t> sender, Nanos now_ns);
  bool has_sent(std::uint32_t player) const { return players_[player].has_sent; }
  void program_ended(std::uint32_t player, Nanos now_ns);
  /// A packet has reached a program. `misdirected` counts those that went to an old address of it since the last one.
  void packet_delivered(std::uint32_t connection, const Forwarded& packet, std::uint64_t misdirected);
  bool has_server_sent() const { return has_server_sent_; }

  void close_second(Window second);  ///< Stores each client's traffic in that second of the scenario.
  /// Ends a link's last silence. Call it for each when the measured time is over.
  void end_silence(std::uint32_t connection, Direction direction, Nanos now_ns, std::uint64_t misdirected);
  /// Adds the silences, rates and waits to the metrics, and reports long gaps in the traffic to the probes' evidence.
  void finish(ProbeEvents& probes, Nanos now_ns);

 private:
  struct Silence {  ///< A time in which no packet was delivered in one direction of a connection.
    std::uint32_t connection = 0;
    Direction direction = Direction::kDown;
    Window window;
    std::uint64_t misdirected = 0;  ///< Packets that were sent to an address that their receiver had left.
  };
  struct Second {  ///< The traffic of all players in one second of the measured time.
    Window window;
    std::vector<BothWays<TrafficMeter::Second>> players;
    std::vector<TrafficMeter::Second> datagrams;  ///< By client: what the server sent by UDP to its current address.
  };
  struct Dialogue {  ///< How the server has answered one client by one protocol.
    bool has_replies = false;
    Nanos last_reply_ns = -kNever;
    std::uint64_t answers = 0;  ///< How often a packet from the server followed one from the client.
    /// Each run of the client's packets that no packet from the server has interrupted. Short ones are not kept.
    Windows unanswered{{kNever, kNever}};

    void add(Direction direction, Nanos now_ns);
  };
  struct Exchange {  ///< What has crossed one connection.
    bool is_used = false;
    Dialogue udp, tcp;
  };
  struct Player {
    WaitTimer waits;
    Nanos last_misdirected_ns = -kNever;  ///< About when a packet last went to an old address of it.
    Nanos starved_until_ns = -kNever;     ///< The end of the last second in which it got much less data than usual.
    std::optional<Nanos> started_ns{};    ///< When its program last started. Empty once that has ended.
    Nanos first_start_ns = kNever, first_reply_ns = kNever;  ///< When it started and was answered, before the warm-up.
    bool has_sent = false;                                   ///< Whether that program has sent a packet.
    Windows absences{{-kNever, kNever}};  ///< The last one ends at kNever while the player is not present.

    bool is_present() const { return absences.back().until_ns != kNever; }
  };

  /// Converts a time to the scenario's clock, which the members below use. Any time before the warm-up gives -1.
  Nanos scenario_time(Nanos time_ns) const { return std::max<Nanos>(time_ns - origin_ns_, -1); }
  void add_silence_sample(const Silence& silence, Nanos length_ns);
  void end_silences_of(std::uint32_t player, Nanos now_ns);  ///< On all of its connections, in both directions.
  void begin_presence(std::uint32_t player, Nanos now_ns);
  void report_silence(Silence silence, ProbeEvents& probes);
  /// In a game that uses both UDP and TCP, the packets of one would otherwise hide that the other gets no answer.
  void report_dead_protocols(ProbeEvents& probes) const;
  /// Reports a gap, and lengthens the recovery, while a client gets much less data than it got before an event.
  void report_data_missing_after_events(std::uint32_t client, ProbeEvents& probes);
  bool has_given_up(std::uint32_t player, Nanos left_ns, ProbeEvents& probes) const;  ///< As on a timeout.
  /// Records the player's waits. A `leave` probe ends them, unless the client printed it because it was cut off.
  void finish_waits(std::uint32_t player, ProbeEvents& probes);
  /// Adds each client's packet and byte rates to the metrics, for each whole second in which it was present.
  void add_traffic_rate_samples(const EvidenceCheck& evidence);
  /// Reports a gap for each client that received so few bytes that the server seems to have refused it.
  void report_clients_sent_few_bytes(EvidenceCheck& evidence) const;

  Recorder& recorder_;
  Network& network_;
  LiveRelays& relays_;
  Nanos origin_ns_ = kNever;  ///< When the warm-up started.
  std::vector<Player> players_;
  /// By connection: when its last packet was delivered. It is kNever until measuring starts.
  std::vector<BothWays<Nanos>> last_packet_ns_;
  std::vector<Exchange> exchanges_;     ///< By connection.
  std::vector<Silence> long_silences_;  ///< Those longer than EvidenceCheck::kMinPause. Shorter ones are not stored.
  std::vector<Second> seconds_;         ///< The traffic in each second of the measured time.
  bool has_server_sent_ = false;
};

}  // namespace netplay
