// What a proxy carried, as a report.

#include "cli/phrases/links.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

ReportBlock link_block(const ProxyResult& result) {
  ReportBlock block{.head = {"Link", "as asked", "as it turned out"}, .spacing = ReportBlock::Spacing::kParagraph};
  for (const Direction direction : kDirections) {
    block.rows.push_back({std::string(name_of(direction)),
                          link_as_asked(link_keys_of(result.scenario["link"], direction)),
                          link_as_measured(result.link[direction])});
  }
  return block;
}

ReportBlock traffic_block(const ProxyResult& result) {
  ReportBlock block{
      .alignment = "llr",
      .head = {"Client", "", "packets", "mean size", "max", "mean rate", "max", "bandwidth", "max", "silence"},
      .spacing = ReportBlock::Spacing::kParagraph};
  const auto add = [&](const BothWays<std::string>& names, const Figures& owner, const BothWays<TrafficTotals>& traffic,
                       Ink ink) {
    for (const Direction direction : kDirections) {
      std::vector<std::string> cells{names[direction], std::string(name_of(direction)),
                                     exact_number(traffic[direction].packets)};
      for (const char* metric : {"packet_size", "packet_rate", "bandwidth"}) {
        const Figure& figure = owner.metrics.at(fmt::format("{}_{}", name_of(direction), metric));
        cells.insert(cells.end(), {human(figure.mean, figure.unit), human(figure.max, figure.unit)});
      }
      cells.push_back(human(owner.value_of({fmt::format("{}_silence", name_of(direction)), Statistic::kMax}), "ms"));
      ReportRow& row = block.rows.emplace_back();
      for (const std::string& cell : cells) row.emplace_back(cell, cell.empty() ? Ink::kPlain : ink);
    }
  };
  for (const ProxyClientResult& client : result.clients)
    add({fmt::format("#{}", client.id), printable(client.address)}, client, client.traffic, Ink::kPlain);
  if (result.clients.size() > 1) add({"all", ""}, result, result.traffic, Ink::kBold);
  if (result.clients.empty()) {
    block.notes.push_back({"", fmt::format("No client sent anything by {}; see --protocol.",
                                           printable(result.proxy.protocol.value_or("udp")))});
  }
  return block;
}

ReportBlock own_faults_block(const ProxyResult::Own& proxy) {
  ReportBlock block{.spacing = ReportBlock::Spacing::kParagraph};
  const auto add_if = [&](bool happened, const std::string& text) {
    if (happened) block.notes.push_back({"", text});
  };
  add_if(proxy.late.count > 0, fmt::format("The proxy itself was late by {} at the median and {} at p99.",
                                           human(proxy.late.p50, "ms"), human(proxy.late.p99, "ms")));
  add_if(proxy.turned_away > 0,
         fmt::format("It turned away {}, for lack of room for more clients or open files.",
                     counted(proxy.turned_away, proxy.protocol == "tcp" ? "connection" : "datagram")));
  add_if(proxy.missed > 0,
         fmt::format("{} overflowed its sockets, and are in no figure. On Linux, raise net.core.rmem_max.",
                     counted(proxy.missed.value_or(0), "datagram")));
  add_if(proxy.server_was_down,
         "The server was down for a time, which lowers the means; its busiest second is under max.");
  add_if(proxy.unsent > 0, fmt::format("The system would not send on {}.", counted(proxy.unsent, "datagram")));
  return block;
}

}  // namespace

Report report_of(const ProxyResult& result) {
  const ProxyResult::Own& proxy = result.proxy;
  Report report{overall_verdict(result.passed, !result.expectations.empty(), result.comparison),
                "proxy",
                rules_summary(result.expectations) + baseline_summary(result.comparison),
                {printable(proxy.listen + " to " + proxy.to), human(1000 * proxy.seconds, "ms"),
                 counted(proxy.clients, "client")}};
  for (const Expectation& rule : result.expectations) report.rules.push_back(expectation_row(rule));
  report.blocks = {{.shown_in = kDocuments,
                    .alignment = "llrl",
                    .head = {"", "Expectation", "Value", "Margin"},
                    .rows = report.rules},
                   link_block(result),
                   traffic_block(result),
                   own_faults_block(proxy)};
  return report;
}

}  // namespace netplay
