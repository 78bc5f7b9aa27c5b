// Findings on a real game that follow from its figures. harness/probe/ reports the others as it reads the probes.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

void report_what_the_host_lacks(Adviser& run) {
  for (const ClientResult& client : run.result.clients) {
    if (!client.is_host) continue;
    std::vector<std::string> lacking;
    for (const Metric metric : std::to_array<Metric>({"prediction_error", "input_delay", "remote_error", "view_lag"}))
      if (run.result[metric].count > client[metric].count && client[metric].count == 0)
        lacking.push_back(metric.name());
    if (!lacking.empty())
      run.report(lacking[0],
                 fmt::format("Not measured for the server's own player, which rules therefore leave out: {}. To "
                             "measure that, print `predict`, `apply` and `draw` lines for it",
                             join(lacking, ", ")));
  }
}

}  // namespace

void find_drawn_ahead(Adviser& run) {
  if (run.metric("view_lag", Statistic::kP50) >= 0) return;
  run.report("view_lag",
             "view_lag is below zero. Unless clients predict what they draw, the server's clock is ahead of theirs, "
             "and input_delay is too high by the same amount");
}

void find_nothing_moved(Adviser& run) {
  if (run.result.probes->at("draw") == 0 || run.result.probes->at("state") == 0 || run.result["remote_error"].max)
    return;
  run.report("remote_error",
             "Not measured: remote_error. No entity that was drawn moved, or none had a `state` at the time shown");
}

void find_no_probe(Adviser& run) {
  struct Need {
    std::vector<std::string> probe_types;
    std::vector<std::string> metrics;
  };
  const std::vector<Need> of_peers{Need{{"tick"}, {"game_speed", "ticks_stalled", "desyncs"}},
                                   Need{{"rollback"}, {"rollback_depth", "rollback_rate"}}};
  const std::vector<Need> of_clients{Need{{"predict", "apply"}, {"prediction_error", "input_delay", "inputs_lost"}},
                                     Need{{"correct"}, {"correction_size", "correction_rate", "correction_distance"}},
                                     Need{{"state", "draw"}, {"remote_error", "view_lag"}}};
  const auto is_printed = [&](const std::string& type) { return run.result.probes->at(type) > 0; };
  const bool has_ticks = is_printed("tick");
  const bool has_peers = has_ticks || run.scenario.has(kPeerToPeer);
  if (std::ranges::none_of(std::array{"predict", "apply", "correct", "state", "draw", "tick", "rollback"},
                           is_printed)) {
    run.report(
        has_peers ? "game_speed" : "prediction_error",
        fmt::format("The game prints no probes of its play, so netplay measures only its traffic. To measure {}, "
                    "print the lines in docs/reference/probes.md",
                    has_peers ? "its speed, rollbacks and desyncs" : "prediction, corrections and what players see"));
    return;
  }
  for (Need need : has_peers ? of_peers : of_clients) {
    std::erase_if(need.probe_types, is_printed);
    std::erase_if(need.metrics, [&](const std::string& name) {
      return run.result.metrics.at(name).max || run.result.metrics.at(name).value;
    });
    if (need.probe_types.empty() || need.metrics.empty()) continue;
    for (std::string& type : need.probe_types) {
      const char* client = has_peers ? "the peers" : "the clients";
      type = fmt::format("`{}` lines from {}", type, type == "apply" || type == "state" ? "the server" : client);
    }
    run.report(need.metrics[0],
               fmt::format("Not measured: {}. To measure that, print {}{}", join(need.metrics, ", "),
                           join(need.probe_types, " and "),
                           need.metrics[0] == "rollback_depth" ? ", and one with the depth 0 at the start" : ""));
  }
  report_what_the_host_lacks(run);
  if (has_ticks && !run.result["desyncs"].value && !run.measurements.has_finding("unchecked_ticks"))
    run.report("desyncs",
               "Not measured: desyncs. To measure that, give the `tick` lines of every peer a `checksum` that changes "
               "with the game's state");
}

}  // namespace netplay
