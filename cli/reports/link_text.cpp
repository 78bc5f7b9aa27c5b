// What `link` and `fit` print.

#include "cli/phrases/links.h"
#include "cli/reports/report.h"
#include "netem/os/shell.h"

namespace netplay {
namespace {

struct LinkRow {
  std::string name, configured, measured;
};

std::vector<LinkRow> link_rows(const LinkResult& result, Direction direction) {
  const ExpectedLinkFigures& asked = result.asked[direction];
  const LinkFigures& counts = result.link[direction];
  const Figure& delay = counts.delay;
  const auto of_sent = [&](double count) { return human(100 * count / counts.sent, "%"); };
  const double seconds = result.packets / result.packets_per_second;
  const double kbit = counts.delivered * result.packet_bytes * 8 / 1000;
  return {{"delay, mean", human(asked.delay_ms, "ms"), human(delay.mean, "ms")},
          {"  jitter", asked.jitter_ms > 0 ? human(asked.jitter_ms, "ms") : "", ""},
          {"  min", "", human(delay.min, "ms")},
          {"  median", "", human(delay.p50, "ms")},
          {"  p99", "", human(delay.p99, "ms")},
          {"  max", "", human(delay.max, "ms")},
          {"loss", human(asked.loss_percent, "%"), of_sent(counts.dropped_by(DropCause::kLoss))},
          {"packets per loss burst", human(asked.mean_burst, ""), human(counts.mean_burst, "")},
          {"duplicated", human(asked.duplicate_percent, "%"), of_sent(counts.duplicated)},
          {"sent early to reorder", human(asked.reorder_percent, "%"), ""},
          {"arrived out of order", "", of_sent(counts.reordered)},
          {"corrupt", human(asked.corrupt_percent, "%"), of_sent(counts.dropped_by(DropCause::kCorrupt))},
          {"dropped by the queue", "", of_sent(counts.dropped_by(DropCause::kQueue))},
          {"dropped by the host's queue", "", of_sent(counts.dropped_by(DropCause::kHostQueue))},
          {"dropped in an outage", "", of_sent(counts.dropped_by(DropCause::kOutage))},
          {"dropped for the MTU", "", of_sent(counts.dropped_by(DropCause::kMtu))},
          {"sent to an old address", "", of_sent(counts.dropped_by(DropCause::kOldAddress))},
          {"bandwidth", human(asked.kbit_per_second, "kbit/s"), human(kbit / seconds, "kbit/s")},
          {"delivered", "", exact_number(counts.delivered)},
          {"still in flight", "", exact_number(counts.in_flight)}};
}

}  // namespace

std::string text_of(const LinkResult& result, bool colour) {
  std::string text = fmt::format("{} of {} B each way, {} per second: {}\n", counted(result.packets, "packet"),
                                 exact_number(result.packet_bytes), human_number(result.packets_per_second),
                                 human(result.packets_per_second * result.packet_bytes * 8 / 1000, "kbit/s"));
  for (const Direction direction : kDirections) {
    text += fmt::format("{:<5} {}\n", name_of(direction),
                        link_as_configured(link_keys_of(result.scenario["link"], direction)));
  }
  TextTable table("lr");
  table.add({"", "down: set", "measured", "up: set", "measured"}, Style::kDim);
  const std::vector<LinkRow> down = link_rows(result, Direction::kDown);
  const std::vector<LinkRow> up = link_rows(result, Direction::kUp);
  for (std::size_t row = 0; row < down.size(); ++row) {
    const std::vector<std::string> cells{down[row].name, down[row].configured, down[row].measured, up[row].configured,
                                         up[row].measured};
    const auto says_nothing = [](const std::string& cell) {
      return cell.empty() || cell == "-" || cell == "0%" || cell == "0";
    };
    if (cells[0] == "loss" || !std::all_of(cells.begin() + 1, cells.end(), says_nothing)) table.add(cells);
  }
  return text + "\n" + table.text(colour);
}

std::string text_of(const FitResult& result, bool colour, const std::string& profile_path) {
  const PingFigures& observed = result.observed;
  TextTable table("lr");
  table.add({"Round trips", "the log", "the fit"}, Style::kDim);
  const auto add = [&](const char* name, Number in_log, Number in_fit, std::string_view unit) {
    table.add({name, human(in_log, unit), human(in_fit, unit)});
  };
  using enum Statistic;
  for (const auto& [name, statistic] :
       {std::pair{"min", kMin}, {"median", kP50}, {"mean", kMean}, {"p95", kP95}, {"p99", kP99}, {"max", kMax}})
    add(name, observed.rtt[statistic], result.fitted.rtt[statistic], "ms");
  add("lost", observed.loss_percent, result.fitted.loss_percent, "%");
  add("probes per loss burst", observed.mean_burst, result.fitted.mean_burst, "");
  add("longest loss burst", observed.longest_burst_ms, result.fitted.longest_burst_ms, "ms");
  const Json& link = result.link;
  const std::string fitted = link.has("down") ? fmt::format("Down: {}\nUp:   {}", link_as_configured(link["down"]),
                                                            link_as_configured(link["up"]))
                                              : "Each way: " + link_as_configured(link);
  const std::string advice = profile_path.empty() ? "Save it with --out FILE.json, and use that as --link FILE.json."
                                                  : "Use it with --link " + printable(shell_word(profile_path));
  std::string text =
      fmt::format("{}, {} apart, of which {} lost\n\n{}\n{}\n{}\n", counted(observed.probes, "probe"),
                  human(result.interval_ms, "ms"), exact_number(observed.lost), table.text(colour), fitted, advice);
  for (const std::string& note : result.notes) text += "\n" + printable(note) + "\n";
  return text;
}

}  // namespace netplay
