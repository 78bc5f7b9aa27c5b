// Derives values from the netcode's stored settings, and refuses combinations that contradict each other.

#include "harness/load/read_parts.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

void read_prediction(const MergedSettings& merged, Scenario& scenario) {
  PredictionSettings& prediction = scenario.prediction;
  if (!prediction.enabled) prediction.reconcile_delay_ns = 0;
  const std::vector<std::string> names = scenario.schema.player().layout.game_field_names();
  for (const Json& omitted : merged["prediction.omit"].items()) {
    const std::optional<std::size_t> field = find_name(names, omitted.text());
    if (!field) {
      throw merged.location("prediction.omit")
          .error("{} is not a field of the player; {}", quote(omitted.text()), suggest(omitted.text(), names));
    }
    prediction.omitted |= FieldMask{1} << *field;
  }
  merged.refuse_if(prediction.omitted != 0 && !prediction.enabled, "prediction.omit",
                   "has no reconciliation to act on under", "prediction.enabled");
}

// The host forwards the commands in a player's queue to the other clients, as one more field of that player.
void read_prediction_of_others(const MergedSettings& merged, Scenario& scenario) {
  constexpr int kMaxForwardedCommands = 8;
  PredictionSettings& prediction = scenario.prediction;
  if (prediction.others == CommandGuess::kOff) return;
  merged.refuse_if(!prediction.enabled, "prediction.others", "needs prediction, and so contradicts",
                   "prediction.enabled");
  merged.refuse_if(!merged["player.send_rate"].is_null(), "prediction.others",
                   "starts all players from one snapshot, and so contradicts", "player.send_rate");
  prediction.forwarded_commands =
      static_cast<std::size_t>(std::clamp(scenario.inputs.target_depth - 1, 1, kMaxForwardedCommands));
  Schema& schema = scenario.schema;
  schema.kinds[0].predicted = true;
  for (Kind& kind : schema.kinds) kind.is_drawn_ahead = kind.predicted;
  const auto bytes = static_cast<std::uint32_t>(prediction.forwarded_commands * schema.input.bits + 7) / 8;
  with_location(merged.location("prediction.others"), [&] {
    schema.kinds[0].layout.add({.name = "forwarded_commands", .type = FieldType::kBytes, .size = bytes}, false);
  });
}

// Each tick's move is rounded, so a coarse step changes how fast players run, and can stop them.
void warn_of_coarse_steps(Scenario& scenario) {
  const auto speed = std::ranges::find(scenario.game.settings, "move_speed", &GameSetting::name);
  if (!scenario.prediction.snap_state || speed == scenario.game.settings.end() || speed->number <= 0) return;
  const Kind& player = scenario.schema.player();
  FieldMask position = player.position.fields();
  const double step_m = player.layout.fields[pop_field(position)].spec.precision;
  const double tick_m = speed->number / scenario.rates.tick_hz;
  if (step_m <= tick_m / 5 * (1 + 1e-9)) return;
  scenario.warnings.push_back(fmt::format(
      "a player moves {} a tick, and positions are rounded to {} after each, so players will not run at "
      "game.move_speed; use a finer precision, or a lower tick_rate",
      format_quantity(significant(tick_m, 3), Dimension::kMetres), format_quantity(step_m, Dimension::kMetres)));
}

void read_distance_rates(const MergedSettings& merged, Scenario& scenario) {
  constexpr std::size_t kMaxRates = 16;
  const SettingLocation where = merged.location("snapshots.distance_rates");
  std::vector<DistanceRate>& rates = scenario.snapshots.distance_rates;
  for (const Json& keys : merged["snapshots.distance_rates"].items()) {
    if (rates.size() == kMaxRates) throw where.error("is over the limit of {} rates", kMaxRates);
    store_values(setting_at("snapshots.distance_rates"), keys, {&rates.emplace_back()});
  }
  sort_stably(rates, {}, &DistanceRate::beyond_m);
  const double radius_m = scenario.snapshots.interest_radius_m;
  for (std::size_t index = 0; index < rates.size(); ++index) {
    const std::string beyond = format_quantity(rates[index].beyond_m, Dimension::kMetres);
    if (index > 0 && rates[index].beyond_m == rates[index - 1].beyond_m)
      throw where.error("has two rates for beyond {}; keep one", beyond);
    if (index > 0 && rates[index].send_hz > rates[index - 1].send_hz)
      throw where.error("the rate beyond {} is higher than a nearer one; rates must fall with distance", beyond);
    if (radius_m > 0 && rates[index].beyond_m >= radius_m) {
      scenario.warnings.push_back(
          where.message(fmt::format("the rate beyond {} does nothing, as nothing is sent past {}", beyond,
                                    merged.describe("snapshots.interest_radius"))));
    }
  }
}

void read_snapshots(const MergedSettings& merged, Scenario& scenario) {
  SnapshotSettings& snapshots = scenario.snapshots;
  read_distance_rates(merged, scenario);
  for (const Kind& kind : scenario.schema.kinds) {
    if (kind.send_rate_hz <= scenario.rates.send_hz) continue;
    scenario.warnings.push_back(fmt::format("the send_rate of {} ({}) is above {}, so it is sent only at that rate",
                                            kind.name, kind.send_rate_hz, merged.describe("send_rate")));
  }
  merged.refuse_if(snapshots.budget_bytes > 0 && snapshots.oversize != Oversize::kPrioritize, "snapshots.budget",
                   "is for prioritize, and does nothing under", "snapshots.oversize");
  if (snapshots.budget_bytes == 0)
    snapshots.budget_bytes = scenario.transport.largest_whole_message_bytes(Direction::kDown);
}

MessageRoute route_of(const std::string& from, const std::string& to) {
  const bool from_client = from == "client";
  if (to == "all") return from_client ? MessageRoute::kClientToAll : MessageRoute::kHostToAll;
  if (from_client != (to == "host"))
    throw Contradiction("from {} contradicts to {}; use to {} or all", from, to, from_client ? "host" : "one");
  return from_client ? MessageRoute::kClientToHost : MessageRoute::kHostToOne;
}

MessageSpec message_of(Json& keys) {
  MessageSpec message;
  derive_defaults(setting_at("messages"), keys, keys);
  store_values(setting_at("messages"), keys, {&message});
  check_name(message.name);
  message.route = route_of(keys["from"].text(), keys["to"].text());
  if (message.max_resends && message.delivery != Delivery::kReliableUnordered) {
    throw Contradiction("max_resends contradicts the delivery {}, which {}; use reliable_unordered",
                        keys["delivery"].text(), message.reliable() ? "never gives up" : "never resends");
  }
  return message;
}

}  // namespace

void read_interpolation(const MergedSettings& merged, Scenario& scenario) {
  InterpolationSettings& view = scenario.interpolation;
  view.is_delay_under_floor = view.delay_ns < view.min_delay_ns;
  view.delay_ns = std::max(view.delay_ns, view.min_delay_ns);
  if (!view.adaptive) view.max_delay_ns = view.delay_ns;
  merged.refuse_if(view.delay_ns > view.max_delay_ns,
                   view.min_delay_ns == view.delay_ns ? "interpolation.min_delay" : "interpolation.delay",
                   "is more than", "interpolation.max_delay");
  const double fastest_hz = std::max(scenario.rates.send_hz, scenario.rates.relay_hz);
  const auto spanned = static_cast<std::size_t>(std::ceil(to_seconds(view.max_delay_ns) * fastest_hz));
  if (view.buffer_snapshots == 0) view.buffer_snapshots = std::max<std::size_t>(16, 2 * spanned + 2);
  merged.refuse_if(view.buffer_snapshots < spanned + 1, "interpolation.buffer_snapshots",
                   "holds too few snapshots to cover",
                   view.adaptive ? "interpolation.max_delay" : "interpolation.delay");
}

void read_netcode(MergedSettings& merged, Scenario& scenario) {
  merged.refuse_if(scenario.inputs.target_depth > scenario.inputs.queue_commands, "inputs.target_depth", "is more than",
                   "inputs.queue_commands");
  scenario.host_plays = merged["host.plays"].flag();
  merged.refuse_if(scenario.guest_count() == 0, "host.plays", "leaves no player on a network, with", "players");
  read_prediction(merged, scenario);
  read_prediction_of_others(merged, scenario);
  warn_of_coarse_steps(scenario);
  read_snapshots(merged, scenario);
  const LagCompensationSettings& compensation = scenario.lag_compensation;
  merged.refuse_if(compensation.enabled && compensation.max_rewind_ns > compensation.history_ns,
                   "lag_compensation.max_rewind", "is longer than", "lag_compensation.history");
}

void read_messages(MergedSettings& merged, Scenario& scenario) {
  constexpr std::size_t kMaxMessageTypes = 64;
  for (std::size_t index = 0; index < merged.settings["messages"].items().size(); ++index) {
    with_location(merged.location("messages").at(index), [&] {
      if (index == kMaxMessageTypes) throw InputError("over the limit of {} messages", kMaxMessageTypes);
      const MessageSpec message = message_of(merged.settings.slot("messages").item(index));
      if (std::ranges::count(scenario.messages, message.name, &MessageSpec::name) > 0)
        throw InputError("there is already a message {}", quote(message.name));
      scenario.messages.push_back(message);
    });
  }
}

}  // namespace netplay
