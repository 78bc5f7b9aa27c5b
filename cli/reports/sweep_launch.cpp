#include "cli/phrases/links.h"
#include "cli/reports/sweep_parts.h"

namespace netplay {
namespace {

constexpr const char* kListenServerBill =
    "A player hosts each match, so you pay for this traffic only if you relay it.";

bool is_hosted_by_player(const SweepResult& sweep) {
  return std::ranges::any_of(
      sweep.cells, [&](const SweepCell& cell) { return cell.host_plays && belongs_to(cell, *sweep.recommended); });
}

std::string costing(const SweepResult& sweep, Number cost) {
  if (!cost) return "";
  return fmt::format(", costing {} at {} per GB",
                     *cost < 1 || *cost >= 100 ? human_number(*cost) : fmt::format("{:.2f}", *cost),
                     setting_text(sweep.price_per_gb));
}

std::string rates_text(const SweepResult& sweep) {
  if (!sweep.recommended)
    return "None of the choices is good enough for every player, so there is nothing to launch with yet.";
  std::vector<std::string> parts;
  SweptSettings others;
  for (const auto& [path, value] : sweep.recommended->settings)
    if (path == "tick_rate")
      parts.insert(parts.begin(), fmt::format("The game should simulate {} ticks a second.", setting_text(value)));
    else if (path == "send_rate")
      parts.push_back(fmt::format("The host should send each player {} updates a second.", setting_text(value)));
    else
      others.add(path, value);
  if (!others.empty()) parts.push_back(fmt::format("Launch with {}.", settings_text(others)));
  parts.emplace_back(sweep.vary.empty() ? "These settings meet every expectation."
                                        : "That is the cheapest choice that meets every expectation.");
  if (sweep.recommended->uncertain || sweep.scenario["repeat"] == 1)
    parts.emplace_back("More seeds could still change this answer.");
  return join(parts, " ");
}

/// Says which links the players and the host had, unless the sweep changes them.
std::string links_text(const SweepResult& sweep) {
  const auto has_own_link = [](const Json& phase) {
    return std::ranges::any_of(phase["set"].members(), [](const JsonMember& own) {
      return own.key.starts_with("link") || own.key.starts_with("bots");
    });
  };
  if (std::ranges::any_of(sweep.scenario["phases"].items(), has_own_link)) return " The phases give their links.";
  const auto is_of_link = [](const auto& swept) { return has_item(split(swept.first, '.'), "link"); };
  if (std::ranges::any_of(sweep.across, is_of_link) || std::ranges::any_of(sweep.vary, is_of_link)) return "";
  std::vector<std::string> links;
  for (std::size_t group = 0; group < sweep.scenario["bots"].items().size(); ++group)
    if (std::string link = "(" + both_directions_as_configured(link_of_group(sweep.scenario, group)) + ")";
        !has_item(links, link))
      links.push_back(std::move(link));
  std::string text = fmt::format(" Their {} {}.", links.size() > 1 ? "links are" : "link is", join_first(links, 4));
  if (const Json& upload = sweep.scenario["host.link.up.bandwidth"]; !upload.is_null())
    text += fmt::format(" The host's upload is {}.", setting_text(upload));
  return text;
}

/// The conditions in which the recommended choice, or else the nearest, passes and fails.
std::string players_text(const SweepResult& sweep) {
  const std::optional<SweepChoice>& choice = sweep.recommended ? sweep.recommended : sweep.nearest;
  if (!choice) return "";
  std::vector<std::string> passing;
  std::vector<std::string> failing;
  double players = 0;
  for (const SweepCell& cell : sweep.cells) {
    if (!belongs_to(cell, *choice)) continue;
    SweptSettings condition = cell.settings;
    std::erase_if(condition, [&](const auto& setting) { return sweep.across.find(setting.first) == nullptr; });
    (cell.status == CellStatus::kPassed ? passing : failing).push_back(settings_text(condition));
    if (cell.status != CellStatus::kPassed) continue;
    players =
        std::max(players, cell.phases.empty() ? cell.players
                                              : std::ranges::max(cell.phases, {}, &PhaseTraffic::players).players);
  }
  if (passing.empty()) return "";
  std::string text = fmt::format("{} {} can play together.",
                                 sweep.recommended ? "Up to" : "With " + settings_text(choice->settings) + ", up to",
                                 counted(players, "player"));
  text += links_text(sweep);
  if (!sweep.across.empty()) text += fmt::format(" The game is good enough with {}.", join_first(passing, 12));
  return text +
         (failing.empty() ? " Nothing worse was tested." : fmt::format(" It is not with {}.", join_first(failing, 12)));
}

std::string peak_text(const LaunchCosts& launch) {
  std::string text = fmt::format(
      "In the busiest second of play, the host of one match sends {}, and one player receives {}.",
      human(launch.peak_host_kbit_per_second, "kbit/s"), human(launch.peak_player_kbit_per_second, "kbit/s"));
  if (launch.joining_host_kbit_per_second <= launch.peak_host_kbit_per_second) return text;
  return text + fmt::format(" While all players join at once, the host sends up to {}.",
                            human(launch.joining_host_kbit_per_second, "kbit/s"));
}

std::string bill_text(const SweepResult& sweep) {
  const LaunchCosts& launch = *sweep.launch;
  std::string text = fmt::format("Each player is sent {} an hour.", human(launch.bytes_per_player_hour, "B"));
  if (launch.bytes_per_month) {
    text += fmt::format(" With {} online on average, that is {} a month{}.", counted(sweep.ccu.value_or(0), "player"),
                        human(launch.bytes_per_month, "B"), costing(sweep, launch.price_per_month));
  }
  if (!assumption_text(sweep).empty()) text += " That assumes that the players stay spread over the map.";
  if (!launch.price_per_month) text += " For the monthly bill, sweep with --ccu and --price-per-gb.";
  return is_hosted_by_player(sweep) ? text + " " + kListenServerBill : text;
}

}  // namespace

std::string assumption_text(const SweepResult& sweep) {
  Number least_percent;
  for (const SweepCell& cell : sweep.cells)
    if (cell.in_view_percent && (!sweep.recommended || belongs_to(cell, *sweep.recommended)))
      least_percent = std::min(least_percent.value_or(100), *cell.in_view_percent);
  const bool thins_far =
      !sweep.scenario["snapshots.distance_rates"].items().empty() && sweep.scenario["phases"].items().empty();
  if (least_percent.value_or(100) >= 50 && !thins_far) return "";
  const std::string saving = least_percent.value_or(100) < 50
                                 ? fmt::format("each is sent only {} of the world", human(least_percent, "%"))
                                 : "far entities are sent less often";
  return fmt::format(
      "The players stay spread over the whole map, so {}. If they gather, as in a lobby or a last circle, "
      "they need more bandwidth than this sweep shows. Add phases to the scenario to size the whole match.",
      saving);
}

ReportBlock overview_block(const SweepResult& sweep) {
  ReportBlock block{.shown_in = kDocuments, .heading = "In short"};
  if (!sweep.has_rules() || sweep.varies_only_conditions() || (sweep.recommended && !sweep.passed)) return block;
  block.notes = {{"Rates", rates_text(sweep)}, {"Who can play", players_text(sweep)}};
  if (sweep.launch && sweep.launch->peak_host_kbit_per_second)
    block.notes.push_back({"Peak", peak_text(*sweep.launch)});
  if (sweep.launch) block.notes.push_back({"Bill", bill_text(sweep)});
  std::erase_if(block.notes, [](const ReportNote& note) { return note.text.empty(); });
  return block;
}

ReportBlock launch_block(const SweepResult& sweep) {
  ReportBlock block{.heading = "Host egress at launch"};
  if (!sweep.launch || sweep.varies_only_conditions()) return block;
  const LaunchCosts& launch = *sweep.launch;
  block.notes.push_back(
      {"Per match",
       fmt::format("{}, which is {} over {}, or {} per hour", human(launch.host_kbit_per_second, "kbit/s"),
                   human(launch.bytes_per_match, "B"), launch.phases.empty() ? "the scenario's duration" : "all phases",
                   human(launch.bytes_per_match_hour, "B"))});
  for (const PhaseTraffic& phase : launch.phases)
    block.notes.push_back(
        {"", fmt::format("{} in the phase {}, with {} for {}", human(phase.host_kbit_per_second, "kbit/s"),
                         printable(phase.name), counted(phase.players, "player"), length_text(phase.seconds))});
  if (launch.peak_host_kbit_per_second) block.notes.push_back({"Peak", peak_text(launch)});
  block.notes.push_back(
      {"Per player-hour", human(launch.bytes_per_player_hour, "B") + costing(sweep, launch.price_per_player_hour)});
  if (launch.bytes_per_month) {
    block.notes.push_back(
        {"Per month", fmt::format("{} for {} online{}", human(launch.bytes_per_month, "B"),
                                  counted(sweep.ccu.value_or(0), "player"), costing(sweep, launch.price_per_month))});
  }
  if (is_hosted_by_player(sweep)) block.notes.push_back({"Listen server", kListenServerBill});
  if (launch.timing) block.notes.push_back({"Host", timing_text(*launch.timing)});
  return block;
}

}  // namespace netplay
