// One moment of a run, as `netplay inspect` tells it.

#include "cli/charts/charts.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

std::string time_text(Number seconds) { return seconds ? fmt::format("{:.3f} s", *seconds) : "-"; }

std::string duration_text(double from, Number until) { return until ? human(1000 * (*until - from), "ms") : "-"; }

ReportBlock packets_block(const MomentResult& moment) {
  ReportBlock block{.heading = "Packets",
                    .alignment = "rlrrrl",
                    .columns = {"sent", "direction", "size", "arrived", "delay", "fate", "carries"},
                    .max_html_bytes = 500'000};
  for (const Moment::Packet& packet : moment.packets) {
    std::string way(name_of(packet.direction));
    if (packet.peer) way = fmt::format("{} peer {}", packet.direction == Direction::kUp ? "to" : "from", *packet.peer);
    block.rows.push_back({time_text(packet.sent),
                          way,
                          human(packet.bytes, "B"),
                          time_text(packet.arrived),
                          duration_text(packet.sent, packet.arrived),
                          {packet_fate_text(packet), packet.arrived ? Style::kPlain : Style::kBad},
                          printable(packet.carries)});
  }
  return block;
}

ReportBlock commands_block(const MomentResult& moment) {
  const MomentCast cast = MomentCast::of(moment);
  const char* applied = cast.has_peers ? "confirmed" : "applied";
  ReportBlock block{.heading = cast.has_peers ? "Ticks" : "Commands",
                    .alignment = "rrrrrl",
                    .columns = {cast.command(), "predicted", applied, "delay", "error", "what went wrong"},
                    .max_html_bytes = 500'000};
  for (const Moment::Command& command : moment.commands) {
    StyledText remark{join_first(to_strings(command.differing, printable), 4), Style::kWarning};
    if (command.is_lost())
      remark = {command.fate == CommandFate::kLost ? "lost" : "dropped by the full queue", Style::kBad};
    if (command.fate == CommandFate::kPending)
      remark = {fmt::format("not yet {} when the record ends", applied), Style::kDim};
    block.rows.push_back({fmt::format("{:.0f}", command.number), time_text(command.predicted),
                          time_text(command.applied), duration_text(command.predicted, command.applied),
                          human(command.error_m, "m"), remark});
  }
  return block;
}

ReportBlock incidents_block(const MomentResult& moment) {
  constexpr auto kNames = std::to_array({"correction", "rollback", "substitute command", "newer packets left unused"});
  constexpr auto kUnits = std::to_array({"m", "ticks", "", "ms"});
  static_assert(kNames.size() == names_of(IncidentType()).size());
  ReportBlock block{.heading = "Incidents", .alignment = "rlrl", .columns = {"time", "what", "size", "cause"}};
  for (const Moment::Incident& incident : moment.incidents) {
    const auto type = static_cast<std::size_t>(incident.type);
    block.rows.push_back({time_text(incident.seconds), kNames[type], human(incident.size, kUnits[type]),
                          incident.cause ? std::string(name_of(*incident.cause)) : ""});
  }
  return block;
}

ReportBlock fields_block(const MomentResult& moment) {
  const Moment::Command* telling = moment.telling_command();
  if (telling == nullptr || !telling->fields) return {};
  ReportBlock block{
      .heading = fmt::format("The player's fields after {} {:.0f}", MomentCast::of(moment).command(), telling->number),
      .columns = {"field", "predicted", "true", ""},
      .notes = {{"", "--json has these values for every command."}}};
  for (const auto& [name, values] : *telling->fields)
    block.rows.push_back({printable(name),
                          field_values_text(values.predicted),
                          field_values_text(values.actual),
                          {has_item(telling->differing, name) ? "differs" : "", Style::kWarning}});
  return block;
}

}  // namespace

Report report_of(const MomentResult& moment) {
  const MomentCast cast = MomentCast::of(moment);
  Report report{{"MOMENT", Style::kGood},
                printable(moment.name),
                fmt::format("{} {} at {} s", cast.player(), moment.client, moment.at),
                {fmt::format("from {} s to {} s after the warm-up", moment.from, moment.until)}};
  if (cast.has_packets) report.settings.push_back(fmt::format("seed {}", moment.seed));
  report.blocks.assign({{.notes = {{"", story_of(moment, cast)}}, .spacing = ReportBlock::Spacing::kParagraph},
                        chart_block("Packets in flight", "", [&moment, cast] { return packets_chart(moment, cast); }),
                        packets_block(moment),
                        commands_block(moment),
                        incidents_block(moment),
                        fields_block(moment)});
  return report;
}

}  // namespace netplay
