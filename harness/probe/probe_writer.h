#pragma once

#include "harness/netcode/clocks.h"
#include "harness/probe/probe.h"

namespace netplay {

/// Prints the probes that a real game would print, for a simulated run. Its times are those of the report, so they are
/// below zero in the warm-up.
class ProbeWriter : public Watcher {
 public:
  using Sink = std::function<void(std::string_view)>;  ///< Receives each probe as one line of text.

  ProbeWriter(const Scenario& scenario, Sink sink) : scenario_(scenario), sink_(std::move(sink)) {}

  void command_predicted(std::uint32_t player, Nanos now_ns, const PredictedCommand& command) override {
    if (command.is_final) write_state(command.due_ns, {command.predicted}, player);
    if (scenario_.prediction.enabled) write_command("predict", now_ns, player, command.number, command.predicted);
  }

  void command_applied(Nanos now_ns, const AppliedCommand& command) override {
    if (command.number < 0 || !scenario_.prediction.enabled) return;
    write_command("apply", now_ns, command.player, command.number,
                  scenario_.schema.player().position.of_values(command.state));
  }

  void reconciled(std::uint32_t player, Nanos now_ns, const Reconciliation& outcome) override {
    write("correct", now_ns,
          {{"player", player},
           {"from", list_of(outcome.position - outcome.outcome.moved)},
           {"to", list_of(outcome.position)}});
  }

  void player_left(std::uint32_t player, Nanos now_ns) override { write("leave", now_ns, {{"player", player}}); }

  void tick_finished(std::int64_t tick, const EntityTable& table) override {
    for (std::uint32_t slot = 0; slot < scenario_.schema.slot_count(); ++slot)
      if (table.generation(slot) != 0 && !is_relayed(slot))
        write_state(scenario_.rates.time_of_tick(tick), table.placements()[slot], slot);
  }

  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame) override {
    for (std::size_t index = 0; frame.snapshots && index < frame.seen.size(); ++index) {
      const Seen& seen = frame.seen[index];
      if (scenario_.schema.kind_at(seen.slot).is_drawn_ahead) continue;
      Nanos shown_ns = frame.snapshots->moment_ns;
      if (index < frame.relayed.size()) {
        if (!frame.drawn[index].exists) continue;
        shown_ns = LocalClock(scenario_.seed, seen.slot, scenario_.group_of(seen.slot).clock_skew)
                       .true_time_of(frame.relayed[index].moment_ns);
      }
      write("draw", now_ns,
            {{"player", player},
             {"entity", entity_name(seen.slot, seen.generation)},
             {"position", list_of(seen.position)},
             {"shown", seconds_of(shown_ns)}});
    }
  }

 private:
  /// Whether the slot is a player under client authority, whose state the host only passes on.
  bool is_relayed(std::uint32_t slot) const { return scenario_.rates.relay_hz > 0 && slot < scenario_.player_count(); }
  /// The id that probe lines give this entity, such as `7/2` for the second entity to use slot 7.
  std::string entity_name(std::uint32_t slot, std::uint8_t generation) const {
    return is_relayed(slot) ? std::to_string(slot) : fmt::format("{}/{}", slot, generation);
  }
  void write_state(Nanos time_ns, const Placement& place, std::uint32_t slot) const {
    const std::string& kind = scenario_.schema.kind_at(slot).name;
    write("state", time_ns,
          {{"entity", entity_name(slot, place.generation)}, {"position", list_of(place.position)}, {"kind", kind}});
  }
  void write_command(const char* type, Nanos time_ns, std::uint32_t player, std::int64_t number, const Vec3& at) const {
    write(type, time_ns, {{"player", player}, {"command", number}, {"position", list_of(at)}});
  }
  void write(const char* type, Nanos time_ns, std::initializer_list<JsonMember> members) const {
    Json keys = Json::object({{"type", type}, {"t", seconds_of(time_ns)}});
    for (const JsonMember& member : members) keys.append(member.key, member.value);
    sink_(probe_line(keys));
  }
  double seconds_of(Nanos time_ns) const { return to_seconds(time_ns - scenario_.measured.from_ns); }
  static Json list_of(const Vec3& at) { return Json::list({at.x, at.y, at.z}); }

  const Scenario& scenario_;
  Sink sink_;
};

}  // namespace netplay
