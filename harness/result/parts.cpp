#include "harness/result/parts.h"

namespace netplay {

std::string_view netplay_version() { return NETPLAY_VERSION; }

const Json& ResolvedScenario::operator[](std::string_view path) const {
  if (!path.starts_with("game.")) setting_at(path);  // Catches a misspelt path, which would otherwise read as null.
  return settings.at_path(path);
}

std::vector<Expectation> verdicts_of(const std::vector<Expectation>& rules, const std::vector<Finding>& findings,
                                     bool passed) {
  std::vector<Expectation> verdicts;
  for (const Finding& finding : findings)
    if (finding.fails && !passed) verdicts.push_back(finding.as_failed_rule());
  verdicts.insert(verdicts.end(), rules.begin(), rules.end());
  return verdicts;
}

TrafficTotals TrafficTotals::of(const TrafficCounts& sent) {
  return {as_number(sent.packets), as_number(sent.wire_bytes), as_number(sent.wire_bytes - sent.payload_bytes),
          as_number(sent.payload_bytes)};
}

LinkFigures LinkFigures::of(const LinkCounts& counts) {
  const double mean_burst = counts.bursts == 0 ? 0 : as_number(counts.lost) / as_number(counts.bursts);
  LinkFigures link{as_number(counts.sent),           as_number(counts.duplicated), as_number(counts.delivered),
                   as_number(counts.in_flight),      as_number(counts.reordered),  rounded(mean_burst),
                   Figure::of(counts.delay_ms, "ms")};
  for (std::size_t cause = 0; cause < kDropCauseNames.size(); ++cause)
    link.dropped.add(kDropCauseNames[cause], as_number(counts.dropped[cause]));
  return link;
}

}  // namespace netplay
