#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// What was missing from a real game's output during a gap. Reports list gaps in this order.
enum class Gap : std::uint8_t {
  kServerProbes,         ///< The server printed no probe.
  kClientProbes,         ///< The client printed no probe.
  kPacketsUp,            ///< No packet from the client reached the server.
  kPacketsDown,          ///< No packet from the server reached the client.
  kPacketsToNewAddress,  ///< Likewise, because they went to an address that the client had left.
  kBytesDown,            ///< The client was sent under a tenth of the bytes that another client was sent.
  kUsualData,            ///< Since an event, the client has been sent much less data than before it.
  kPredictions,          ///< The client printed no new `predict` probe.
  kDraws,                ///< The client printed no `draw` probe.
  kTicks,                ///< The peer printed no new `tick` probe.
  kApplications,         ///< The server applied none of the client's commands.
  kReconciliations,      ///< The client printed no `correct` probe.
  kEntityStates,         ///< The client drew an entity for which the server printed no `state`.
  kEntityDraws,          ///< The client did not draw an entity that seems to be in range.
  kEntityRest,           ///< The client drew a resting entity in the wrong place.
  kEntityMoves,          ///< The client kept drawing a moving entity in one place.
  kEntityPath,           ///< The client kept drawing an entity far from its true path.
};

/// Finds the times for which a real game's probes or packets are missing, and keeps the longest gap of each kind.
/// Without this check, a client that hangs would pass every rule, since it produces no bad samples.
class EvidenceCheck {
 public:
  /// A gap in probes or packets is reported if it exceeds half of the measured time, clamped to this maximum.
  static constexpr Nanos kMaxGapLimit = constant_ns("max_probe_gap");
  static constexpr Nanos kMinGapLimit = kSecond;  ///< No shorter gap in probes or packets is ever reported.
  static constexpr Nanos kMinPause = constant_ns("min_probe_pause");  ///< Longer gaps are summed as pauses.

  explicit EvidenceCheck(const Scenario& scenario);

  /// From now on the client must produce probes, unless it has already left.
  void expect(std::uint32_t client, Nanos now_ns);
  void on_client_probe(std::uint32_t client, Nanos now_ns);  ///< Any client probe ends the client's silence.
  void on_server_probe(Nanos now_ns);                        ///< Records a `state` or `apply` probe.
  /// Records a new event in one of the client's streams: predictions, draws, applied commands or reconciliations.
  void on_stream_event(std::uint32_t client, Gap stream, Nanos now_ns);
  /// Notes that the game prints this stream, so gaps in it are reported for every client.
  void require(Gap stream) { is_required_[static_cast<std::size_t>(stream)] = true; }
  /// For a listen server's own player, which prints only some of the streams that the other clients do.
  void waive(std::uint32_t client, Gap stream) { client_at(client).is_waived[static_cast<std::size_t>(stream)] = true; }
  /// When the client last printed a probe, or was first expected to. Empty while the client is away.
  std::optional<Nanos> last_heard_ns(std::uint32_t client) {
    Client& heard = client_at(client);
    return heard.is_present ? std::optional(heard.last(Gap::kClientProbes)) : std::nullopt;
  }
  /// The length of the window, minus the time for which the client was away: by the scenario, after a `leave` probe,
  /// or by `add_absence`.
  Nanos present_ns(std::uint32_t client, Window window) const;
  bool has_left_by_probe(std::uint32_t client, Nanos time_ns) const {  ///< Whether a `leave` probe covers this time.
    return client < clients_.size() && window_at(clients_[client].absences, time_ns) != nullptr;
  }
  /// When a `leave` probe said that the client left, if it has not returned since. Otherwise kNever.
  Nanos left_for_good_ns(std::uint32_t client) const {
    const Windows& absences = clients_[client].absences;
    return !absences.empty() && absences.back().until_ns == kNever ? absences.back().from_ns : kNever;
  }
  /// Whether a live client's link, a frozen host, or another peer's link or hitch keeps it from playing at this time.
  bool is_cut_off(std::uint32_t client, Nanos time_ns) const {
    return window_at(clients_[client].cut_off, time_ns) != nullptr;
  }
  bool is_excused(std::uint32_t client, Nanos time_ns) {  ///< Whether the scenario's events excuse a gap at this time.
    return window_at(client_at(client).cut_off_or_recovering, time_ns) != nullptr;
  }
  /// Whether an event of the scenario cuts the client off, freezes it or ends it at any time in the window.
  bool is_disturbed(std::uint32_t client, Window window);
  /// The client's program was still starting, or had exited. Call it before `close`.
  void add_absence(std::uint32_t client, Window window) { client_at(client).not_running.push_back(window); }
  void leave(std::uint32_t client, Nanos now_ns);  ///< The client has left, so no probes are expected.
  /// Keeps a gap if it is the client's longest of its kind. `detail` names an entity or gives a cause.
  void add_gap(std::uint32_t client, Gap gap, Window window, std::string_view detail = "");

  void close(Nanos end_ns);  ///< Ends all open gaps. Call it once, when the measured time is over.
  /// Whether the client has a gap of one of these kinds that is long enough to report.
  bool has_gap(std::uint32_t client, std::initializer_list<Gap> any_of) const;
  /// Returns at most one finding of each kind. `name_of_client` returns a name such as "client 1", or "" to skip it.
  std::vector<Finding> findings(const Measurements& measurements,
                                const std::function<std::string(std::uint32_t)>& name_of_client) const;

 private:
  static constexpr std::size_t kGapCount = static_cast<std::size_t>(Gap::kEntityPath) + 1;
  struct LongestGap {  ///< One client's longest gap of one kind, or the sum of its pauses.
    Window window{0, 0};
    Nanos unexplained_ns = 0;  ///< The length, minus the client's absences and the scenario's events.
    std::string detail;
    std::size_t pause_count = 0;  ///< If this is a sum of pauses, how many. `window` then covers them all.
  };
  struct Client {             ///< When one client was present and last heard from, and its gaps so far.
    bool is_present = false;  ///< The client is in the game now, so it must print probes.
    Windows absences;         ///< From each `leave` probe until the client returned, or until kNever.
    Windows not_running;      ///< When the scenario has the client out of the game, and what `add_absence` was given.
    Windows hitches;          ///< When the client is frozen, or is still warming up after a late join.
    /// When it is cut off from the game: by its link, by a frozen host, or by another peer's hitch or link.
    Windows cut_off;
    Windows cut_off_or_recovering;            ///< Each of `cut_off`, with the time that a recovery from it may take.
    Nanos newest_join_ns = 0;                 ///< The start of the latest stay in which the client has printed a probe.
    std::array<bool, kGapCount> is_waived{};  ///< By Gap.
    std::array<Nanos, kGapCount> last_ns{};   ///< For each stream, the time of its latest event.
    std::array<LongestGap, kGapCount> longest, pauses;  ///< By Gap: the longest gap, and the sum of all pauses.

    Nanos& last(Gap stream) { return last_ns[static_cast<std::size_t>(stream)]; }
  };
  using ClientGap = std::pair<std::uint32_t, LongestGap>;  ///< A client's index, and its gap.

  /// Returns the gaps to report, by kind. A gap that the server's silence explains is listed under kServerProbes.
  std::array<std::vector<ClientGap>, kGapCount> found_gaps(const std::function<bool(std::uint32_t)>& is_client) const;
  bool follows_from_another(std::uint32_t client, Gap gap) const;
  bool is_required(Gap stream) const { return is_required_[static_cast<std::size_t>(stream)]; }
  Client& client_at(std::uint32_t client);                   ///< Adds the client if it is new.
  static void begin_presence(Client& client, Nanos now_ns);  ///< Marks the client present and starts its streams.
  void end_streams(std::uint32_t client, Nanos now_ns);      ///< Ends the open gap in each of the client's streams.
  void end_gap(std::uint32_t client, Gap stream, Nanos until_ns);   ///< Records a silence as a gap or a pause.
  void add_pause(std::uint32_t client, Gap stream, Window window);  ///< Adds to the stream's sum of pauses.
  void add_up_pauses(Client& client) const;  ///< Reports a stream's pauses as its gap, if their total is too long.
  /// Whether peers print only `tick`, so that they have nothing to print while they wait for each other.
  bool has_only_ticks() const {
    return is_required(Gap::kTicks) && !is_required(Gap::kPredictions) && !is_required(Gap::kDraws);
  }
  /// The length of a gap, without the time for which the client was away or an event explains it.
  Nanos unexplained_ns(std::uint32_t client, Gap gap, Window window) const;
  bool has_reportable_gap(const Client& client, std::size_t gap) const;  ///< `gap` is a Gap as an index.
  void allow_for_late_join(std::uint32_t client,
                           Nanos now_ns);  ///< Gives a late client the same warm-up as the others.
  /// The part of the window in which the server printed nothing. Empty unless that is more than half of the window.
  std::optional<Window> server_silence_in(Window window) const;

  const Scenario& scenario_;
  Window measured_;  ///< The measured time. Gaps are cut to fit inside it.
  std::vector<Client> clients_;
  std::array<bool, kGapCount> is_required_{};  ///< By Gap: whether gaps of that kind are reported.
  std::optional<Nanos> server_heard_ns_;       ///< The time of the server's latest probe.
  std::vector<Window> server_silences_;  ///< The times longer than kMinGapLimit in which the server printed no probe.
};

}  // namespace netplay
