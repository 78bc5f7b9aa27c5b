#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// The figures that a link's settings should produce. A member is empty if the settings imply no value for it.
struct ExpectedLinkFigures {
  /// For one direction. `mean_burst` is the mean number of packets lost in a row. `kbit_per_second` is the capacity.
  Number delay_ms, jitter_ms, loss_percent, mean_burst, duplicate_percent, reorder_percent, corrupt_percent,
      kbit_per_second;

  void serialize(auto& json) {
    json("delay_ms", delay_ms)("jitter_ms", jitter_ms)("loss_percent", loss_percent)("mean_burst", mean_burst);
    json("duplicate_percent", duplicate_percent)("reorder_percent", reorder_percent);
    json("corrupt_percent", corrupt_percent)("kbit_per_second", kbit_per_second);
  }
};

struct LinkResult : ResultHead<ResultKind::kLink> {  ///< The result of `netplay link`: plain packets sent over a link.
  ResolvedScenario scenario;
  double packets = 0, packets_per_second = 0, packet_bytes = 0;  ///< Sent each way. The size includes headers.
  BothWays<ExpectedLinkFigures> asked;                           ///< What the link's settings should produce.
  BothWays<LinkFigures> link;

  void serialize(auto& json) {
    head(json)("scenario", scenario)("packets", packets)("packets_per_second", packets_per_second);
    json("packet_bytes", packet_bytes)("asked", asked)("link", link);
  }
};

struct PingFigures {                              ///< The loss and the round trips of a series of pings.
  double probes = 0, lost = 0, loss_percent = 0;  ///< `probes` is the number of pings sent.
  Number mean_burst, longest_burst_ms;  ///< The mean number of pings lost in a row, and the longest such loss.
  Figure rtt;                           ///< The round-trip times of the answered pings, in ms.

  void serialize(auto& json) {
    json("probes", probes)("lost", lost)("loss_percent", loss_percent)("mean_burst", mean_burst);
    json("longest_burst_ms", longest_burst_ms)("rtt", rtt);
  }
};

/// The result of `netplay fit`: the link settings that best reproduce a ping log.
struct FitResult : ResultHead<ResultKind::kFit> {
  double interval_ms = 0;        ///< The time between pings.
  PingFigures observed, fitted;  ///< From the log, and from simulated pings on `link`.
  Json link;                     ///< The fitted settings, in the form of a scenario's "link" object.
  std::vector<std::string> notes;

  void serialize(auto& json) {
    head(json)("interval_ms", interval_ms)("observed", observed)("fitted", fitted)("link", link)("notes", notes);
  }
};

struct ProxyClientResult : Figures {  ///< The traffic of one real client that went through the proxy.
  std::int64_t id = 0;                ///< The client's number in order of arrival, from 0.
  std::string address;
  double first_packet_seconds = 0, last_packet_seconds = 0;  ///< The client's first and last packet, in proxy time.
  bool expired = false;                                      ///< The proxy dropped the client after it had been idle.
  BothWays<TrafficTotals> traffic{};
  BothWays<LinkFigures> link{};

  void serialize(auto& json) {
    json("id", id)("address", address)("first_packet_seconds", first_packet_seconds);
    json("last_packet_seconds", last_packet_seconds)("expired", expired);
    json("metrics", metrics)("traffic", traffic)("link", link);
  }
};

struct ProxyResult : ResultHead<ResultKind::kProxy>, JudgedFigures {  ///< The result of `netplay proxy`.
  /// The state of the proxy itself: how late it forwarded datagrams, and how many it failed to forward.
  struct Status {
    std::string listen, to;  ///< The proxy's own address, and the server's.
    double seconds = 0, clients = 0;
    double turned_away = 0, unsent = 0;  ///< Datagrams that the proxy had no room for, and that it could not send.
    bool server_was_down = false;        ///< Whether the server's port ever refused traffic.
    Figure late;                         ///< How long after its due time each packet was forwarded, in ms.
    Number missed{};                     ///< Datagrams that overflowed a socket's buffer before they were read.
    std::optional<std::string> protocol{};

    void serialize(auto& json) {
      json("listen", listen)("to", to)("seconds", seconds)("clients", clients)("datagrams_turned_away", turned_away);
      json("datagrams_unsent", unsent)("server_was_down", server_was_down)("late", late);
      json.if_any("datagrams_missed", missed).if_any("protocol", protocol);
    }
  };

  ResolvedScenario scenario;
  Status proxy;
  BothWays<TrafficTotals> traffic;
  BothWays<LinkFigures> link;
  std::vector<ProxyClientResult> clients;
  std::optional<Comparison> comparison;

  /// Converts this to a live run without probes, so that it can be compared.
  RunResult as_run() const;
  void serialize(auto& json) {
    head(json)("scenario", scenario)("passed", passed)("expectations", expectations)("proxy", proxy);
    json("metrics", metrics)("traffic", traffic)("link", link)("clients", clients).if_any("comparison", comparison);
  }
};

}  // namespace netplay
