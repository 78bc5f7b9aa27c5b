#include "harness/live/live_players.h"

#include "harness/world/make_bot.h"

namespace netplay {

LivePlayers::LivePlayers(EventLoop& loop, Recorder& recorder, const LiveGame& game, LivePrograms& programs,
                         const LiveRelays& relays, LiveTraffic& traffic)
    : loop_(loop),
      recorder_(recorder),
      game_(game),
      programs_(programs),
      relays_(relays),
      traffic_(traffic),
      stays_(scenario_.player_count()) {
  const auto add_changes = [&](const Windows& windows, std::size_t program) {
    for (const Window& window : windows) changes_.insert({{window.from_ns, program}, {window.until_ns, program}});
  };
  add_changes(scenario_.host_hitches, kServerProgram);
  for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
    const PlayerPlan& plan = scenario_.players[player];
    add_changes(concatenated(plan.stays, plan.hitches), program_of(player));
    for (const Window& stay : plan.stays) changes_.emplace(stay.until_ns + kExitGraceNs, program_of(player));
  }
}

void LivePlayers::start(std::uint32_t player, const Window& stay) {
  stays_[player] = &stay;
  traffic_.program_started(player, loop_.now_ns());
  programs_.start(program_of(player), game_.player.words(scenario_, relays_.placeholders_for(player)),
                  make_bot(scenario_, recorder_.seed, player));
}

void LivePlayers::follow_plan() {
  const auto [time_ns, program] = changes_.extract(changes_.begin()).value();
  if (program == kServerProgram) {
    programs_.set_frozen(program, window_at(scenario_.host_hitches, time_ns) != nullptr);
    return;
  }
  const auto player = static_cast<std::uint32_t>(program - 1);
  const PlayerPlan& plan = scenario_.players[player];
  const Window* stay = window_at(plan.stays, time_ns);
  if (stay != stays_[player] && std::exchange(stays_[player], nullptr) != nullptr) {
    traffic_.program_ended(player, loop_.now_ns());
    programs_.ask_to_exit(program);
  }
  if (stay != stays_[player]) start(player, *stay);
  if (stay != nullptr)
    programs_.set_frozen(program, window_at(plan.hitches, time_ns) != nullptr);
  else if (covered_ns(plan.stays, {time_ns - kExitGraceNs, time_ns}) == 0)
    programs_.kill(program);
}

void LivePlayers::note_exit(std::uint32_t player, const LivePrograms::Exit& exit) {
  traffic_.program_ended(player, loop_.now_ns());
  exits_.push_back({player, loop_.now_ns(), exit});
  if (game_.warns_of_exits && !exit.is_success)
    game_.warn(fmt::format("{} {}. {}", game_.name_of(program_of(player)), exit.description, exit.last_output));
}

void LivePlayers::report_exits(const EvidenceCheck& evidence, Nanos origin_ns) {
  // The time of a probe is known less exactly than that of an exit.
  std::erase_if(exits_, [&](const PlayerExit& exit) {
    return exit.how.is_success &&
           evidence.has_left_by_probe(exit.player, exit.time_ns - origin_ns + EvidenceCheck::kMinPause);
  });
  if (exits_.empty()) return;
  const auto name_of_player = [&](const PlayerExit& exit) { return game_.name_of(program_of(exit.player)); };
  const auto when = [&](const PlayerExit& exit) {
    const Nanos measured_ns = exit.time_ns - origin_ns - scenario_.measured.from_ns;
    const std::string event = scenario_.describe_event(exit.player, exit.time_ns - origin_ns);
    return (measured_ns < 0 ? "before the warm-up ended" : fmt::format("at {:.1f} s", to_seconds(measured_ns))) +
           (event.empty() ? "" : ", " + event);
  };
  constexpr std::size_t kMaxTold = 4;
  std::string text;
  for (const PlayerExit& exit : std::span(exits_).first(std::min(exits_.size(), kMaxTold)))
    text += fmt::format("The program of {} {} {}. ", name_of_player(exit), exit.how.description, when(exit));
  if (exits_.size() > kMaxTold) text += fmt::format("{} more programs exited later. ", exits_.size() - kMaxTold);
  const FindingKind kind("client_exited");
  recorder_.measurements.report(kind, "recovery_time.max", text + std::string(kind.info().advice), exits_[0].player);
}

}  // namespace netplay
