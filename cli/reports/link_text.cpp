// What `link`, `fit` and `proxy` print.

#include "cli/reports/link_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "cli/terminal/text_table.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

struct TrialRow {
  std::string name;
  std::string asked;
  std::string achieved;
};

std::vector<TrialRow> trial_rows(const Json& result, std::string_view direction) {
  const Json& asked = result["asked"][direction];
  const Json& counts = result["link"][direction];
  const Json& delay = counts["delay"];
  const auto of_sent = [&](const Json& count) { return human(100 * count.number() / counts["sent"].number(), "%"); };
  const double seconds = result["packets"].number() / result["packets_per_second"].number();
  const double kbit = counts["delivered"].number() * result["packet_bytes"].number() * 8 / 1000;
  const bool jitters = asked["jitter_ms"].is_number() && asked["jitter_ms"].number() > 0;
  return {{"delay, mean", human(asked["delay_ms"], "ms"), human(delay["mean"], "ms")},
          {"  least", jitters ? "jitter " + human(asked["jitter_ms"], "ms") : "", human(delay["min"], "ms")},
          {"  median", "", human(delay["p50"], "ms")},
          {"  p99", "", human(delay["p99"], "ms")},
          {"  most", "", human(delay["max"], "ms")},
          {"loss", human(asked["loss_percent"], "%"), of_sent(counts["dropped"]["loss"])},
          {"packets in a run of losses", human(asked["mean_burst"], ""), human(counts["mean_burst"], "")},
          {"duplicated", human(asked["duplicate_percent"], "%"), of_sent(counts["duplicated"])},
          {"skipped the delay", human(asked["reorder_percent"], "%"), ""},
          {"arrived after a later one", "", of_sent(counts["reordered"])},
          {"corrupt", human(asked["corrupt_percent"], "%"), of_sent(counts["dropped"]["corrupt"])},
          {"dropped by the queue", "", of_sent(counts["dropped"]["queue"])},
          {"dropped by the host's queue", "", of_sent(counts["dropped"]["host_queue"])},
          {"dropped in an outage", "", of_sent(counts["dropped"]["outage"])},
          {"bandwidth", human(asked["kbit_per_second"], "kbit/s"), human(kbit / seconds, "kbit/s")},
          {"delivered", "", exact_number(counts["delivered"].number())},
          {"still on the way", "", exact_number(counts["in_flight"].number())}};
}

std::string trial_text(const Json& result, bool colour) {
  std::string text =
      fmt::format("{} of {} B each way, {} a second: {}\n", counted(result["packets"].number(), "packet"),
                  exact_number(result["packet_bytes"].number()), human_number(result["packets_per_second"].number()),
                  human(result["packets_per_second"].number() * result["packet_bytes"].number() * 8 / 1000, "kbit/s"));
  for (const char* direction : {"down", "up"}) {
    text += fmt::format("{:<5} {}\n", direction, link_as_asked(link_keys_of(result["scenario"]["link"], direction)));
  }
  TextTable table("lr");
  table.add({"", "down: asked", "achieved", "up: asked", "achieved"}, Ink::kDim);
  const std::vector<TrialRow> down = trial_rows(result, "down");
  const std::vector<TrialRow> up = trial_rows(result, "up");
  for (std::size_t row = 0; row < down.size(); ++row) {
    const std::vector<std::string> cells{down[row].name, down[row].asked, down[row].achieved, up[row].asked,
                                         up[row].achieved};
    const auto says_nothing = [](const std::string& cell) {
      return cell.empty() || cell == "-" || cell == "0%" || cell == "0";
    };
    if (cells[0] == "loss" || !std::all_of(cells.begin() + 1, cells.end(), says_nothing)) table.add(cells);
  }
  return text + "\n" + table.text(colour);
}

std::string fit_text(const Json& result, bool colour) {
  const Json& observed = result["observed"];
  TextTable table("lr");
  table.add({"Round trips", "the log", "the fit"}, Ink::kDim);
  const auto add = [&](const char* name, std::string_view path, std::string_view unit) {
    table.add({name, human(observed.at_path(path), unit), human(result["fitted"].at_path(path), unit)});
  };
  add("least", "rtt.min", "ms");
  add("median", "rtt.p50", "ms");
  add("mean", "rtt.mean", "ms");
  add("p95", "rtt.p95", "ms");
  add("p99", "rtt.p99", "ms");
  add("most", "rtt.max", "ms");
  add("lost", "loss_percent", "%");
  add("probes in a run of losses", "mean_burst", "");
  add("longest run of losses", "longest_burst_ms", "ms");
  const Json& link = result["link"];
  const std::string fitted =
      link.has("down") ? fmt::format("Down: {}\nUp:   {}", link_as_asked(link["down"]), link_as_asked(link["up"]))
                       : "Each way: " + link_as_asked(link);
  std::string text = fmt::format(
      "{}, {} apart, of which {} lost\n\n{}\n{}\nSave it with --out FILE.json, and use that as --link FILE.json.\n",
      counted(observed["probes"].number(), "probe"), human(result["interval_ms"], "ms"),
      exact_number(observed["lost"].number()), table.text(colour), fitted);
  for (const Json& note : result["notes"].items()) text += "\n" + printable(note.text()) + "\n";
  return text;
}

std::string proxy_verdict(const Json& result, bool colour) {
  const auto mark = [&](const Json& judged, std::string_view good) {
    return judged["passed"].flag() ? paint(good, Ink::kGood, colour) : paint("FAIL", Ink::kBad, colour);
  };
  TextTable rules("llrl");
  for (const Json& rule : result["expectations"].items()) {
    rules.add(
        {mark(rule, "ok"), printable(rule["rule"].text()), human(rule["value"], rule["unit"].text()), margin_of(rule)});
  }
  return fmt::format("{}  proxy: {}\n{}", mark(result, result["expectations"].items().empty() ? "DONE" : "PASS"),
                     verdict_summary(result), rules.text(colour, "  "));
}

std::string proxy_clients(const Json& result, bool colour) {
  TextTable table("llr");
  table.add({"Client", "", "packets", "size: mean", "max", "rate: mean", "max", "bandwidth: mean", "max"}, Ink::kDim);
  const auto add = [&](const std::string& name, const Json& owner, Ink ink) {
    for (const std::string direction : {"down", "up"}) {
      std::vector<std::string> cells{direction == "down" ? name : "", direction,
                                     exact_number(owner["traffic"][direction]["packets"].number())};
      for (const char* metric : {"_packet_size", "_packet_rate", "_bandwidth"}) {
        const Json& figure = owner["metrics"][direction + metric];
        for (const char* statistic : {"mean", "max"}) cells.push_back(human(figure[statistic], figure["unit"].text()));
      }
      table.add(cells, ink);
    }
  };
  const std::vector<Json>& clients = result["clients"].items();
  for (const Json& client : clients) {
    add(fmt::format("#{} {}", client["id"].whole(), printable(client["address"].text())), client, Ink::kPlain);
  }
  if (clients.size() > 1) add("all", result, Ink::kBold);
  return clients.empty() ? "No client sent anything.\n" : table.text(colour);
}

std::string proxy_text(const Json& result, bool colour) {
  const Json& proxy = result["proxy"];
  TextTable link("l");
  link.add({"Link", "as asked", "as it turned out"}, Ink::kDim);
  for (const char* direction : {"down", "up"}) {
    link.add({direction, link_as_asked(link_keys_of(result["scenario"]["link"], direction)),
              link_as_measured(result["link"][direction])});
  }
  std::string text =
      fmt::format("{}{} to {}, {}, {}\n\n{}\n{}", proxy_verdict(result, colour), printable(proxy["listen"].text()),
                  printable(proxy["to"].text()), human(1000 * proxy["seconds"].number(), "ms"),
                  counted(proxy["clients"].number(), "client"), link.text(colour), proxy_clients(result, colour));
  if (proxy["late"]["count"].number() > 0) {
    text += fmt::format("\nThe proxy itself was late by {} at the median and {} at p99.\n",
                        human(proxy["late"]["p50"], "ms"), human(proxy["late"]["p99"], "ms"));
  }
  if (proxy["datagrams_turned_away"].number() > 0) {
    text += fmt::format("It turned away {}, for lack of room for more clients.\n",
                        counted(proxy["datagrams_turned_away"].number(), "datagram"));
  }
  if (proxy["server_was_down"].flag())
    text += "The server was down for a time, which lowers the means; its busiest second is under max.\n";
  if (proxy["datagrams_unsent"].number() > 0) {
    text += fmt::format("The system would not send on {}.\n", counted(proxy["datagrams_unsent"].number(), "datagram"));
  }
  return text;
}

}  // namespace

std::string render_link_result(const Json& result, Format format, const TextStyle& style) {
  if (format == Format::kJson) return write_json(result);
  const std::string& kind = result["kind"].text();
  if (kind == "link") return trial_text(result, style.colour);
  return kind == "fit" ? fit_text(result, style.colour) : proxy_text(result, style.colour);
}

}  // namespace netplay
