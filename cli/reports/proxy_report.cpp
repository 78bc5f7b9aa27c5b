#include "cli/phrases/links.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

ReportBlock link_block(const ProxyResult& result) {
  ReportBlock block{.columns = {"Link", "as set", "as measured"}, .spacing = ReportBlock::Spacing::kParagraph};
  for (const Direction direction : kDirections) {
    block.rows.push_back({std::string(name_of(direction)),
                          link_as_configured(link_keys_of(result.scenario["link"], direction)),
                          link_as_measured(result.link[direction])});
  }
  return block;
}

ReportBlock traffic_block(const ProxyResult& result) {
  ReportBlock block{
      .alignment = "llr",
      .columns = {"Client", "", "packets", "mean size", "max", "mean rate", "max", "bandwidth", "max", "silence"},
      .spacing = ReportBlock::Spacing::kParagraph};
  const auto add = [&](const BothWays<std::string>& names, const Figures& owner, const BothWays<TrafficTotals>& traffic,
                       Style style) {
    for (const Direction direction : kDirections) {
      std::vector<std::string> cells{names[direction], std::string(name_of(direction)),
                                     exact_number(traffic[direction].packets)};
      for (const char* metric : {"packet_size", "packet_rate", "bandwidth"}) {
        const Figure& figure = owner.metrics.at(fmt::format("{}_{}", name_of(direction), metric));
        cells.insert(cells.end(), {human(figure.mean, figure.unit), human(figure.max, figure.unit)});
      }
      cells.push_back(human(owner.value_of({fmt::format("{}_silence", name_of(direction)), Statistic::kMax}), "ms"));
      ReportRow& row = block.rows.emplace_back();
      for (const std::string& cell : cells) row.emplace_back(cell, cell.empty() ? Style::kPlain : style);
    }
  };
  for (const ProxyClientResult& client : result.clients)
    add({fmt::format("#{}", client.id), printable(client.address)}, client, client.traffic, Style::kPlain);
  if (result.clients.size() > 1) add({"all", ""}, result, result.traffic, Style::kBold);
  if (result.clients.empty()) {
    block.notes.push_back({"", fmt::format("No client sent anything over {}; see --protocol.",
                                           printable(result.proxy.protocol.value_or("udp")))});
  }
  return block;
}

ReportBlock proxy_problems_block(const ProxyResult& result) {
  const ProxyResult::Status& proxy = result.proxy;
  ReportBlock block{.spacing = ReportBlock::Spacing::kParagraph};
  const auto add_if = [&](bool happened, const std::string& text) {
    if (happened) block.notes.push_back({"", text});
  };
  if (const std::string text = connections_text(result); !text.empty()) block.notes.push_back({"", text});
  add_if(result["recovery_time"].count > 0,
         fmt::format("The slowest recovery from an outage, a stall or a rebind took {}{}.",
                     human(result["recovery_time"].max, "ms"),
                     result["recovery_time"].unfinished > 0 ? ", and one had not ended when the proxy did" : ""));
  const double oversized = result.link.down.dropped_by(DropCause::kMtu) + result.link.up.dropped_by(DropCause::kMtu);
  add_if(oversized > 0, fmt::format("The link dropped {} for exceeding link.mtu.", counted(oversized, "packet")));
  add_if(result.traffic.up.packets > 0 && result.traffic.down.packets == 0,
         "Nothing came back from --to. Check that it is running. Two peers that know each other by address need a "
         "--listen and a --to for each, and each must send to the --listen that leads to the other.");
  add_if(proxy.late.count > 0, fmt::format("The proxy itself was late by {} at the median and {} at p99.",
                                           human(proxy.late.p50, "ms"), human(proxy.late.p99, "ms")));
  add_if(proxy.turned_away > 0,
         fmt::format("It turned away {}, because it reached --max-clients or the limit on open files.",
                     counted(proxy.turned_away, proxy.protocol.value_or("udp") == "udp" ? "datagram" : "connection")));
  add_if(proxy.missed > 0,
         fmt::format("{} overflowed its sockets, and were not measured. On Linux, raise net.core.rmem_max.",
                     counted(proxy.missed.value_or(0), "datagram")));
  add_if(proxy.server_was_down,
         "The server was down for a time, which lowers the means. The max columns show the busiest second.");
  add_if(proxy.unsent > 0, fmt::format("The operating system refused to send {}.", counted(proxy.unsent, "datagram")));
  return block;
}

}  // namespace

Report report_of(const ProxyResult& result) {
  const ProxyResult::Status& proxy = result.proxy;
  Report report{overall_verdict(result.passed, !result.expectations.empty(), result.comparison),
                "proxy",
                rules_summary(result.expectations) + baseline_summary(result.comparison),
                {printable(proxy.listen + " to " + proxy.to), human(1000 * proxy.seconds, "ms"),
                 counted(proxy.clients, "client")}};
  for (const Expectation& rule : result.expectations) report.rules.push_back(expectation_row(rule));
  report.blocks = {{.shown_in = kDocuments,
                    .alignment = "llrl",
                    .columns = {"", "Expectation", "Value", "Margin"},
                    .rows = report.rules},
                   link_block(result),
                   traffic_block(result),
                   proxy_problems_block(result)};
  return report;
}

}  // namespace netplay
