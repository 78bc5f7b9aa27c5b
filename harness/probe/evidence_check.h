#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// A time for which a real game gave no evidence of something. The first ones come first in a report.
enum class Gap : std::uint8_t {
  kServerProbes,
  kClientProbes,
  kPacketsUp,
  kPacketsDown,
  kBytesDown,
  kPredictions,
  kDraws,
  kApplications,
  kReconciliations,
  kEntityStates,
  kEntityDraws,
  kEntityRest,
};

/// A verdict needs evidence of every client for the whole measured time. This finds the longest gap of each kind.
class EvidenceCheck {
 public:
  /// A gap must be longer than this to count, or in a short run longer than half of the run.
  static constexpr Nanos kLongestGap = 2 * kSecond;
  static constexpr Nanos kShortestGap = kSecond;
  /// Pauses of a client that are longer than this count too, if they add up to a tenth of the measured time.
  static constexpr Nanos kShortestPause = kSecond / 2;

  explicit EvidenceCheck(const Scenario& scenario);

  /// Evidence of the client is due from now on, unless it has left.
  void expect(std::uint32_t client, Nanos now_ns);
  /// The client has printed a probe.
  void hear_from_client(std::uint32_t client, Nanos now_ns);
  void hear_from_server(Nanos now_ns);
  /// One of the client's streams has given something new: predictions, draws, applications or reconciliations.
  void renew(std::uint32_t client, Gap stream, Nanos now_ns);
  /// The game has this stream, so every client should have it.
  void require(Gap stream) { is_required_[static_cast<std::size_t>(stream)] = true; }
  /// When the client last printed a probe, or became due. Nothing while it is away.
  std::optional<Nanos> last_heard_ns(std::uint32_t client) {
    Client& heard = client_at(client);
    return heard.is_present ? std::optional(heard.last(Gap::kClientProbes)) : std::nullopt;
  }
  /// How much of the window the client had not left for.
  Nanos present_ns(std::uint32_t client, Window window) const;
  void leave(std::uint32_t client, Nanos now_ns);
  /// For the gaps that other parts find. `detail` names an entity, or gives a cause.
  void add_gap(std::uint32_t client, Gap gap, Window window, std::string_view detail = "");

  /// Once the measured time has ended.
  void close(Nanos end_ns);
  bool has_gap(std::uint32_t client, std::initializer_list<Gap> any_of) const;
  /// One for each kind of finding. `name_of_client` gives such as "client 1", and nothing for one that is left out.
  std::vector<Finding> findings(const Measurements& measurements,
                                const std::function<std::string(std::uint32_t)>& name_of_client) const;

 private:
  static constexpr std::size_t kGapCount = static_cast<std::size_t>(Gap::kEntityRest) + 1;
  struct LongestGap {
    Window window{0, 0};
    /// Its length, less what the scenario's outages and stalls explain.
    Nanos unexplained_ns = 0;
    std::string detail;
    /// If it stands for several pauses, the window runs from the first to the last.
    std::size_t pause_count = 0;
  };
  struct Client {
    bool is_present = false;
    std::vector<Window> absences;
    std::array<Nanos, kGapCount> last_ns{};
    std::array<LongestGap, kGapCount> longest;
    std::array<LongestGap, kGapCount> pauses;

    Nanos& last(Gap stream) { return last_ns[static_cast<std::size_t>(stream)]; }
  };

  struct ClientsGap {
    std::uint32_t client = 0;
    LongestGap gap;
  };

  /// Those that count, by kind. A gap that the server's silence explains is the server's.
  std::array<std::vector<ClientsGap>, kGapCount> found_gaps(const std::function<bool(std::uint32_t)>& is_client) const;
  Client& client_at(std::uint32_t client);
  static void begin_presence(Client& client, Nanos now_ns);
  void end_streams(std::uint32_t client, Nanos now_ns);
  void end_gap(std::uint32_t client, Gap stream, Nanos until_ns);
  void add_pause(std::uint32_t client, Gap stream, Window window);
  void add_up_pauses(Client& client) const;
  Nanos unexplained_ns(std::uint32_t client, Gap gap, Window window) const;
  bool counts(const Client& client, std::size_t gap) const;
  Nanos planned_trouble_ns(std::uint32_t client, Window window) const;
  std::optional<Window> server_silence_in(Window window) const;

  const Scenario& scenario_;
  Window measured_;
  std::vector<Client> clients_;
  std::array<bool, kGapCount> is_required_{};
  std::optional<Nanos> server_heard_ns_;
  std::vector<Window> server_silences_;
};

}  // namespace netplay
