// A run on one terminal screen.

#include <fmt/core.h>

#include <utility>

#include "cli/formats/render.h"
#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "cli/terminal/text_table.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::size_t kWidestLine = 120;

class RunScreen {
 public:
  RunScreen(const Json& result, const TextStyle& style) : result_(result), style_(style) {}

  std::string text() const {
    std::string text = verdict() + wrap(settings_summary(result_["scenario"]), ", ", "") + link() + "\n" +
                       distributions() + single_figures() + "\n" + messages() + bytes() + corrections() + findings();
    if (!style_.repeat_command.empty()) text += ink("Repeat: ", Ink::kDim) + style_.repeat_command + "\n";
    return text;
  }

 private:
  std::string ink(std::string_view text, Ink colour) const { return paint(text, colour, style_.colour); }
  std::string label(std::string_view text) const { return ink(fmt::format("{:<13}", text), Ink::kDim); }

  std::string verdict() const {
    const ReportCell word = overall_verdict(result_, !result_["expectations"].items().empty());
    TextTable rules("llrl");
    for (const Json& rule : result_["expectations"].items()) {
      const bool uncertain = rule["uncertain"] == Json(true);
      const ReportCell mark = verdict_mark(rule["passed"].flag(), uncertain);
      const std::string interval = interval_text(rule["interval"], rule["unit"].text());
      rules.add({ink(mark.text, mark.ink), printable(rule["rule"].text()), human(rule["value"], rule["unit"].text()),
                 margin_of(rule), interval.empty() ? "" : "95%: " + interval, uncertain ? "uncertain" : ""});
    }
    return fmt::format("{}  {}: {}\n{}", ink(word.text, word.ink),
                       ink(setting_text(result_["scenario"]["name"]), Ink::kBold), verdict_summary(result_),
                       rules.text(style_.colour, "  "));
  }

  std::string link() const {
    const Json& scenario = result_["scenario"];
    std::vector<std::string> asked{link_both_ways(scenario["link"])};
    if (const std::string round_trip = round_trip_as_asked(scenario["link"]); !round_trip.empty())
      asked.push_back("round trip " + round_trip);
    if (!scenario["host"]["bandwidth"].is_null())
      asked.push_back("host's uplink " + setting_text(scenario["host"]["bandwidth"]));
    const std::vector<std::string> measured{"down " + link_as_measured(result_["link"]["down"]),
                                            "up " + link_as_measured(result_["link"]["up"]),
                                            "round trip " + round_trip_as_measured(result_)};
    std::string text = wrap(asked, "; ", label("Link asked"), kWidestLine);
    const std::vector<Json>& groups = scenario["bots"].items();
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const Json& own = groups[group]["link"];
      if (own.is_null() || own == scenario["link"]) continue;
      text += fmt::format("{}bots[{}] have their own: {}\n", label(""), group, link_both_ways(own));
    }
    return text + wrap(measured, "; ", label("Link got"), kWidestLine);
  }

  std::string worst(std::string_view name, std::string_view statistic) const {
    const std::optional<WorstClient> client = worst_client_of(result_, name, statistic);
    if (!client) return "";
    return fmt::format("#{} {}{}", client->id, human(client->value, result_["metrics"][name]["unit"].text()),
                       statistic == "value" ? "" : " p99");
  }

  static std::vector<std::string> spread_row(std::string_view name, const Json& figure) {
    std::vector<std::string> cells{printable(name)};
    for (const char* statistic : {"mean", "p50", "p99", "max"})
      cells.push_back(human(figure[statistic], figure["unit"].text()));
    return cells;
  }

  bool predicts() const { return result_["scenario"]["prediction"]["enabled"].flag(); }
  bool is_above_zero(std::string_view path) const {
    return result_["metrics"].at_path(path).optional_number().value_or(0) > 0;
  }
  bool was_measured(std::string_view path) const { return !result_["metrics"].at_path(path).is_null(); }

  std::string distributions() const {
    TextTable table("lrrrrl");
    table.add(
        {"Metric", "mean", "p50", "p99", "max", "worst client", result_.has("intervals") ? "mean's 95% interval" : ""},
        Ink::kDim);
    const auto add = [&](const std::string& name, bool shown) {
      if (!shown) return;
      const Json& figure = result_["metrics"][name];
      std::vector<std::string> cells = spread_row(name, figure);
      cells.push_back(ink(worst(name, "p99"), Ink::kDim));
      cells.push_back(interval_text(result_["intervals"][name + ".mean"], figure["unit"].text()));
      table.add(cells);
    };
    for (const char* name : {"prediction_error", "correction_size"}) add(name, predicts());
    add("input_response", !predicts() && is_above_zero("input_response.max"));
    add("remote_error", was_measured("remote_error.max"));
    add("view_lag", true);
    add("input_delay", is_above_zero("input_delay.max"));
    for (const char* name : {"down_packet_size", "up_packet_size", "down_bandwidth", "up_bandwidth"}) add(name, true);
    for (const JsonMember& metric : result_["game"].members())
      table.add(spread_row("game." + metric.key, metric.value));
    return table.text(style_.colour);
  }

  /// Several to a line, each under the name that a rule would use.
  std::string single_figures() const {
    std::vector<std::string> parts;
    const auto add = [&](const std::string& name, bool shown, const std::string& statistic = "value") {
      if (!shown) return;
      const bool single = statistic == "value";
      const std::string path = single ? name : name + "." + statistic;
      const Json& figure = result_["metrics"][name];
      std::vector<std::string> notes{single ? worst(name, statistic) : "",
                                     interval_text(result_["intervals"][path], figure["unit"].text())};
      if (!notes[1].empty()) notes[1].insert(0, "95%: ");
      std::erase(notes, "");
      parts.push_back(fmt::format("{} {}{}", path, human(figure[statistic], figure["unit"].text()),
                                  notes.empty() ? "" : ink(" (" + join(notes, "; ") + ")", Ink::kDim)));
    };
    for (const char* name : {"correction_rate", "correction_distance"}) add(name, predicts());
    add("frames_unbuffered", true);
    add("frames_frozen", is_above_zero("frames_frozen.value"));
    for (const std::string name : {"inputs_lost", "hits_confirmed"}) add(name, was_measured(name + ".value"));
    for (const std::string name : {"rewinds_clamped", "snapshots_lost", "snapshots_fragmented"})
      add(name, is_above_zero(name + ".value"));
    for (const char* name : {"snapshot_size", "host_bandwidth"}) add(name, true, "mean");
    return wrap(parts, ", ", "");
  }

  std::string messages() const {
    TextTable table("lrrrrrl");
    std::string_view heading = "Messages";
    for (const auto& [name, counts] : result_["messages"].members()) {
      std::vector<std::string> cells{label(std::exchange(heading, "")) + printable(name)};
      for (const char* count : {"sent", "delivered", "lost"})
        cells.push_back(exact_number(counts[count].number()) + " " + count);
      cells.insert(cells.end(), {counted(counts["resends"].number(), "resend"), human(counts["bytes"], "B"),
                                 fmt::format("latency {} p50, {} p99", human(counts["latency"]["p50"], "ms"),
                                             human(counts["latency"]["p99"], "ms"))});
      table.add(cells);
    }
    return table.text(style_.colour);
  }

  std::string bytes() const {
    constexpr std::size_t kSharesShown = 3;
    std::string text;
    for (const char* direction : {"down", "up"}) {
      const Json& traffic = result_["traffic"][direction];
      const double wire_bytes = traffic["wire_bytes"].number();
      if (wire_bytes == 0) continue;
      const auto share = [&](std::string_view name, double bytes) {
        return fmt::format("{} {:.0f}%", name, 100 * bytes / wire_bytes);
      };
      std::vector<std::string> parts{share("headers", traffic["header_bytes"].number())};
      double rest = 0;
      for (const ByteShare& part : byte_shares(Json::object({{"payload_bits", traffic["payload_bits"]}}))) {
        if (parts.size() > kSharesShown) {
          rest += part.bytes;
        } else {
          parts.push_back(share(part.name, part.bytes));
        }
      }
      if (rest > 0) parts.push_back(share("other", rest));
      text += wrap(parts, ", ", label(fmt::format("Bytes {}", direction)), kWidestLine);
    }
    return text;
  }

  std::string corrections() const {
    std::vector<std::string> causes;
    for (const auto& [cause, count] : result_["correction_causes"].members()) {
      const JsonMember* commonest = nullptr;
      for (const JsonMember& field : result_["correction_fields"][cause].members()) {
        if (commonest == nullptr || field.value.number() > commonest->value.number()) commonest = &field;
      }
      if (commonest == nullptr) continue;
      causes.push_back(fmt::format("{} {} (mostly {} first)", printable(cause), exact_number(count.number()),
                                   printable(commonest->key)));
    }
    std::vector<std::string> moments;
    for (const Json& moment : result_["worst_moments"].items()) {
      if (moments.size() == 3) break;
      const bool pooled = result_["scenario"]["repeat"].number() > 1;
      moments.push_back(fmt::format("{} {} #{} at {:.1f}s{}", human(moment["size"], "m"), setting_text(moment["cause"]),
                                    moment["client"].whole(), moment["seconds"].number(),
                                    pooled ? " of seed " + setting_text(moment["seed"]) : ""));
    }
    return wrap(causes, ", ", label("Corrections")) + wrap(moments, ", ", label("Worst"));
  }

  std::string findings() const {
    std::string text;
    const auto add = [&](std::string_view heading, const std::string& sentence) {
      const std::vector<std::string_view> words = split(sentence, ' ');
      text += wrap({words.begin(), words.end()}, " ", ink(heading, Ink::kWarning));
    };
    if (result_.has("timing")) add("Host  ", timing_text(result_["timing"]));
    for (const std::string& caveat : caveats_of(result_)) add("Note  ", caveat);
    for (const Json& finding : result_["findings"].items()) add("Try   ", printable(finding["text"].text()));
    return text;
  }

  const Json& result_;
  const TextStyle& style_;
};

}  // namespace

std::string run_text(const Json& result, const TextStyle& style) { return RunScreen(result, style).text(); }

}  // namespace netplay
