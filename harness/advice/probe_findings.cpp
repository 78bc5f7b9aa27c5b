#include "harness/advice/advice.h"

namespace netplay {
namespace {

struct ProbeGift {
  std::vector<std::string> types;
  std::vector<std::string> metrics;
};

void add_missing_probes(std::vector<Finding>& findings, const RunResult& result) {
  const std::array<ProbeGift, 3> gifts{{{{"predict", "apply"}, {"prediction_error", "input_delay", "inputs_lost"}},
                                        {{"correct"}, {"correction_size", "correction_rate", "correction_distance"}},
                                        {{"state", "draw"}, {"remote_error", "view_lag"}}}};
  for (ProbeGift gift : gifts) {
    std::erase_if(gift.types, [&](const std::string& type) { return result.probes->at(type) > 0; });
    std::erase_if(gift.metrics, [&](const std::string& name) { return result.metrics.at(name).max.has_value(); });
    if (gift.types.empty()) continue;
    for (std::string& type : gift.types)
      type = fmt::format("`{}` lines from {}", type, type == "apply" || type == "state" ? "the server" : "the clients");
    findings.push_back(
        {"no_probe",
         fmt::format("Not measured: {}. That takes {}", join(gift.metrics, ", "), join(gift.types, " and ")),
         gift.metrics.at(0), Json::object(), std::nullopt});
  }
}

}  // namespace

std::vector<Finding> findings_on_probes(const Measurements& measurements, const RunResult& result) {
  std::vector<Finding> findings;
  const auto add = [&](const char* kind, const char* metric, std::string text) {
    findings.push_back({kind, std::move(text), metric, Json::object(), std::nullopt});
  };
  // A few are natural at the edges of a log.
  const auto is_common = [&](Count count, const char* type, const char* other_type) {
    return result.probes->at(other_type) > 0 && 20 * measurements.count(count) > result.probes->at(type);
  };
  if (const std::uint64_t early = measurements.count(Count::kEarlyApplies); early > 0) {
    add("clocks_differ", "input_delay",
        fmt::format("{} commands were applied before they were predicted, so the programs share no clock, and "
                    "input_delay and view_lag are left out: print Unix time as t",
                    early));
  } else if (measurements.count(Count::kClientsAhead) > 0) {
    add("clocks_differ", "view_lag",
        "A client draws over a second ahead of the server, so the programs share no clock, and input_delay and "
        "view_lag are left out: print Unix time as t");
  } else if (result["view_lag"].p50.value_or(0) < 0) {
    add("drawn_ahead", "view_lag",
        "view_lag is below zero. Unless clients predict what they draw, the server's clock is ahead of theirs, and "
        "input_delay is too high by as much");
  }
  if (const std::uint64_t silent = measurements.count(Count::kSilentClients); silent > 0) {
    add("silent_client", "view_lag",
        fmt::format("{} of the clients hung or left: they printed no `predict` or `draw` line for over {} s, and no "
                    "figure from probes covers that time",
                    silent, kLongestProbeSilence / kSecond));
  }
  if (const std::uint64_t misplaced = measurements.count(Count::kMisplacedRests); misplaced > 0) {
    add("misplaced_at_rest", "remote_error",
        fmt::format("{} `draw` lines put an entity over 10 cm from where it has rested for a second, as when a last "
                    "update is lost. remote_error leaves them out, since it covers only what moves",
                    misplaced));
  }
  if (is_common(Count::kUnpredictedApplies, "apply", "predict")) {
    add("unmatched_probes", "prediction_error",
        fmt::format("{} `apply` lines match no `predict` line, and are left out: both sides must print the same "
                    "player and command, by one clock",
                    measurements.count(Count::kUnpredictedApplies)));
  }
  if (is_common(Count::kRepeatedCommands, "predict", "predict")) {
    add("repeated_probes", "prediction_error",
        fmt::format("{} `predict` or `apply` lines repeat a command's number, and only the first counts: print none "
                    "in a replay, and let numbers count up without wrapping",
                    measurements.count(Count::kRepeatedCommands)));
  }
  if (is_common(Count::kDrawsWithoutState, "draw", "state")) {
    add("unmatched_probes", "remote_error",
        fmt::format("{} `draw` lines match no `state` line at the time shown, and are left out: either the entity is "
                    "gone, or the two sides do not print the same entity by one clock",
                    measurements.count(Count::kDrawsWithoutState)));
  } else if (result.probes->at("draw") > 0 && result.probes->at("state") > 0 && !result["remote_error"].max) {
    add("nothing_moved", "remote_error",
        "Not measured: remote_error. No entity that was drawn moved, or none had a `state` at the time shown");
  }
  add_missing_probes(findings, result);
  return findings;
}

}  // namespace netplay
