// The table of settings. Each help text is printed alone, beside its setting's path, so it must stand alone. If a flag
// shows the text in --help, it has 72 columns, including the " (default 4)" that is added to it.

#include "harness/metrics/finding_table.h"
#include "harness/scenario/builtin.h"
#include "harness/scenario/scenario.h"
#include "harness/scenario/setting_rows.h"

namespace netplay {
namespace setting_rows {
namespace {

// clang-format off
std::vector<Setting> one_way_link_rows() {
  return {
    leaf("profile", kProfile, {}, "A built-in link profile or a profile file. It replaces all earlier link settings"),
    quantity("delay", kMilliseconds, {}, 0, 10'000, "The one-way delay of each packet").into(&LinkSettings::delay_ns),
    quantity("rtt", kMilliseconds, {}, 0, 20'000, "The round-trip time; the delay is half of it in each direction"),
    quantity("jitter", kMilliseconds, {}, 0, 10'000, "The random variation of each packet's delay, up or down")
        .into(&LinkSettings::jitter_ns),
    choice("distribution", {}, {"uniform", "normal", "pareto", "paretonormal"},
        "The probability distribution of the jitter. The default is uniform").into(&LinkSettings::jitter_shape),
    leaf("keep_order", kFlag, {}, "Whether packets arrive in the order in which they were sent, which is the default. "
        "If it is false, jitter can reorder them").into(&LinkSettings::keeps_order),
    percentage("loss", "The percentage of packets that are lost, in each direction").into(&LinkSettings::loss),
    quantity("burst", kMilliseconds, {}, 1, 600'000,
        "The mean length of a burst of packet loss, such as 200ms or '4 packets'", kBurst),
    percentage("duplicate", "The percentage of packets that arrive twice").into(&LinkSettings::duplicate),
    percentage("reorder", "The percentage of packets that skip the link's delay, and so overtake earlier packets")
        .into(&LinkSettings::reorder),
    percentage("corrupt", "The percentage of packets that are damaged. They use bandwidth, and then a checksum drops "
        "them").into(&LinkSettings::corrupt),
    quantity("bandwidth", kBitsPerSecond, {}, 100, 1e12, "The link's capacity, including headers, such as 256kbit/s")
        .into(&LinkSettings::bits_per_second),
    integer("queue_packets", {}, 1, 1e6, "How many packets can queue behind a bandwidth limit or a trace before more "
        "are dropped. The default is 1,000. With link.netem, it sets netem's limit").into(&LinkSettings::queue_packets),
    quantity("mtu", kBytes, {}, 68, 65'535, "The largest IP packet, with its headers, that the link carries. A larger "
        "one is dropped, and its sender is not told. By default there is no limit").into(&LinkSettings::mtu_bytes),
    leaf("trace", kFile, {}, "A Mahimahi trace file, which gives the link's capacity over time. It plays in a loop"),
    leaf("ping_log", kFile, {}, "A ping or irtt log to replay. It replaces any earlier delay, jitter and loss"),
    quantity("ping_log_interval", kMilliseconds, {}, 0.001, 3'600'000,
        "The time between the pings in link.ping_log. The default is what the log says, or else 1s"),
    leaf("netem", kText, {}, "tc netem arguments, or a whole tc command, to use as the link"),
  };
}

Setting link_row(const char* help) {
  std::vector<Setting> rows = one_way_link_rows();
  rows.push_back(parent("down", kLink, "Link settings for the download: packets from the host to a client, or under "
      "host.link those that reach the host", one_way_link_rows()));
  rows.push_back(parent("up", kLink, "Link settings for the upload: packets from a client to the host, or under "
      "host.link those that leave the host", one_way_link_rows()));
  return parent("link", kLink, help, std::move(rows));
}

Setting fields_row(const char* help) {
  return parent("fields", kList, help, {
    required(leaf("name", kText, {}, "The field's name in reports").into(&FieldSpec::name)),
    required(choice("type", {}, field_type_names(), "The field's data type").into(&FieldSpec::type)),
    quantity("min", kNumber, {}, -1e12, 1e12, "The lowest value of a float, vec3 or integer").into(&FieldSpec::min),
    quantity("max", kNumber, {}, -1e12, 1e12, "The highest value of a float, vec3 or integer").into(&FieldSpec::max),
    quantity("range", kNumber, {}, -1e12, 1e12, "The field's min and max together, such as [-100, 100]", kNumbers),
    quantity("precision", kNumber, {}, 1e-9, 1e9, "The step to which a float or vec3 is quantized, such as 0.01")
        .into(&FieldSpec::precision),
    integer("bits", {}, 1, 32, "The number of bits in an integer, or in each of the three components that a quaternion "
        "sends. The default for a quaternion is 10").into(&FieldSpec::size),
    quantity("size", kBytes, {}, 1, 65536, "The length in bytes of a field of the type bytes").into(&FieldSpec::size),
    frequency("changes", {}, 0, "How many times a second the field takes a new value. By default it never changes, so "
        "delta snapshots leave it out").into(&FieldSpec::changes_hz),
    frequency("send_rate", {}, 0.001, "The most times a second that the host sends this field. The default is the "
        "send_rate of its player or entity").into(&FieldSpec::send_rate_hz),
  });
}

Json payload_limit_of_transport(const Json& all) {
  return default_max_payload_bytes(find_transport(all["transport"]["name"].text()),
                                   all["transport"]["ip"] == "v6" ? kIpv6HeaderBytes : kIpv4HeaderBytes);
}

Setting transport_row() {
  return parent("transport", kGroup, "The protocol that carries the packets, and its headers", {
    choice("name", "udp", transport_names(), "The transport protocol"),
    choice("ip", "v4", {"v4", "v6"}, "The IP version, which sets the size of the IP header").also_for(kHasPackets),
    quantity("overhead", kBytes, 0, 0, 1000, "Extra header bytes in every packet, such as a relay or a tunnel adds")
        .into(&Transport::overhead_bytes).also_for(kHasPackets),
    quantity("max_payload", kBytes, {}, 64, 64'000, "The most payload bytes in one packet. The default is the "
        "transport's own limit").into(&Transport::max_payload_bytes).default_from(payload_limit_of_transport),
  });
}

Setting inputs_row() {
  return parent("inputs", kGroup, "How clients send commands (one tick's input each), and how the host queues them", {
    integer("redundancy", 4, 1, 64, "How many consecutive packets carry each command. A client stops repeating a "
        "command once a snapshot says that the host has applied it").into(&InputSettings::redundancy),
    integer("queue_commands", 16, 1, 4096, "How many commands the host's queue for one player can hold")
        .into(&InputSettings::queue_commands),
    integer("target_depth", {}, 1, 4096, "How many of a player's commands should be waiting in the host's queue at "
        "each tick. The host starts with that many, and inputs.steering maintains it. The default is 2")
        .into(&InputSettings::target_depth)
        .default_from([](const Json& all) -> Json { return std::min(2.0, all["inputs"]["queue_commands"].number()); }),
    integer("credits", 6, 1, 4096, "The most commands of one player that the host applies in one tick. A player earns "
        "one credit a tick, can save this many, and spends one on each command").into(&InputSettings::credits),
    leaf("paced", kFlag, true, "Whether the host limits each player to one command a tick on average. If it is false, "
        "the host applies up to inputs.credits commands at every tick").into(&InputSettings::paced),
    leaf("steering", kFlag, true, "Whether clients use time dilation: they tick slightly faster or slower, to keep "
        "their queue on the host at inputs.target_depth").into(&InputSettings::steering),
    choice("on_starved", "wait", {"wait", "repeat", "neutral"}, "What the host does at a tick when a player's command "
        "queue is empty: apply nothing (wait), repeat the last command, or apply a command of zeros (neutral)")
        .into(&InputSettings::on_starved),
    choice("on_overflow", "drop_newest", {"drop_newest", "drop_oldest"},
        "Which command the host drops when a player's command queue is full").into(&InputSettings::drops_oldest),
    fields_row("Extra fields in every command. In a simulated run they take space in packets, but do not affect play")
        .only_for(kHostAuthority | kPeerToPeer).also_for(kHasPackets),
  }).only_for(kHostAuthority);
}

Setting prediction_row() {
  return parent("prediction", kGroup, "How a client predicts its player, and reconciles it with the host's state", {
    leaf("enabled", kFlag, {}, "Whether a client applies its own commands at once, without waiting for the host. The "
        "default is true, except under client authority").into(&PredictionSettings::enabled).only_for(kHasHost)
        .default_from([](const Json& all) -> Json { return all["authority"] != "client"; }),
    netcode_time("smoothing", "100ms", "How long a correction takes to fade on screen. It fades exponentially, with a "
        "time constant of half this value. With 0, the player jumps at once")
        .into(&PredictionSettings::smoothing_ns).only_for(kHostAuthority | kPeerToPeer),
    netcode_time("reconcile_delay", "0ms", "A client delays reconciling with a snapshot until another has arrived that "
        "is at least this much newer").into(&PredictionSettings::reconcile_delay_ns).only_for(kHostAuthority),
    leaf("omit", kTexts, Json::list(), "The player's fields that a reconciliation does not reset to the host's value, "
        "such as vertical_velocity. Use it to reproduce that bug").only_for(kHostAuthority),
    leaf("snap_state", kFlag, true, "Whether every machine rounds its state to the network precision after each step. "
        "If it is false, state is rounded only in packets").into(&PredictionSettings::snap_state),
    choice("others", "off", {"off", "repeat", "decay", "neutral"}, "Whether a client also predicts the other players, "
        "and how it guesses their unknown commands: it repeats the last one, fades it out (decay), or uses zeros "
        "(neutral)").into(&PredictionSettings::others).only_for(kHostAuthority),
    netcode_time("decay", "150ms", "If prediction.others is decay, the time in which a guessed command's analog inputs "
        "fade linearly to 0. Its buttons stay pressed until then")
        .into(&PredictionSettings::decay_ns).only_for(kHostAuthority),
  });
}

Setting rollback_row() {
  return parent("rollback", kGroup, "Rollback and lockstep, which apply when authority is peers", {
    tick_count("input_delay", "0 ticks", "How long a peer waits before it uses its own input. Each tick of delay makes "
        "rollbacks one tick shorter").into(&RollbackSettings::input_delay_ticks),
    tick_count("window", "8 ticks", "The most ticks that a peer simulates on guessed inputs, before it waits for the "
        "real ones. With 0, the peers play in lockstep").into(&RollbackSettings::window_ticks),
    leaf("time_sync", kFlag, true, "Whether a peer that is 3 or more ticks ahead of another pauses to let it catch up")
        .into(&RollbackSettings::time_sync),
    tick_count("sync_average", "30 ticks", "For rollback.time_sync, the time over which a peer averages how far ahead "
        "it is").into(&RollbackSettings::sync_average_ticks),
    tick_count("sync_interval", "60 ticks", "For rollback.time_sync, the shortest time between two pauses of one peer")
        .into(&RollbackSettings::sync_interval_ticks),
    quantity("timeout", kMilliseconds, {}, 1, 3'600'000, "A peer that receives nothing from another peer for this long "
        "is reported as disconnected. By default there is no timeout").into(&RollbackSettings::timeout_ns),
  }).only_for(kPeerToPeer);
}

Setting interpolation_row() {
  return parent("interpolation", kGroup, "How a client draws other players and entities between snapshots", {
    choice("mode", "fixed", {"fixed", "adaptive"}, "Whether the interpolation delay is constant, or grows by the "
        "jitter that the client measures").into(&InterpolationSettings::adaptive),
    netcode_time("delay", "100ms", "How far behind the arriving snapshots a client draws other entities, so that it "
        "has a later snapshot to blend toward").into(&InterpolationSettings::delay_ns),
    netcode_time("min_delay", "0ms", "A lower limit for interpolation.delay, such as '2 snapshots'")
        .into(&InterpolationSettings::min_delay_ns),
    netcode_time("max_delay", "250ms", "The upper limit for the interpolation delay, if interpolation.mode is adaptive")
        .into(&InterpolationSettings::max_delay_ns),
    netcode_time("max_extrapolation", "100ms", "How long a client keeps an entity moving past its newest snapshot. "
        "After that, the entity freezes").into(&InterpolationSettings::max_extrapolation_ns),
    quantity("clock_gain", kNumber, 0.1, 0, 1, "The weight of each new snapshot in a client's moving average of the "
        "host's clock offset. With 0, the client measures the offset once").into(&InterpolationSettings::clock_gain),
    quantity("jitter_rise_gain", kNumber, 0.2, 0, 1, "In adaptive mode, the weight of a sample that raises the moving "
        "average of jitter. A sample is how much the time between two snapshots' arrivals differs from the time "
        "between their timestamps").into(&InterpolationSettings::jitter_rise_gain),
    quantity("jitter_fall_gain", kNumber, 0.01, 0, 1, "In adaptive mode, the weight of a sample that lowers the moving "
        "average of jitter").into(&InterpolationSettings::jitter_fall_gain),
    integer("buffer_snapshots", {}, 2, 16384, "How many received states of each entity a client keeps. The default is "
        "16, or more if the interpolation delay needs more").into(&InterpolationSettings::buffer_snapshots),
  }).only_for(kHasHost);
}

Setting snapshots_row() {
  return parent("snapshots", kGroup, "How the host sends the state of the world to each client", {
    leaf("delta", kFlag, true, "Whether a snapshot holds only the fields that have changed since the client last "
        "acknowledged them (delta compression)").into(&SnapshotSettings::delta),
    integer("baselines", 64, 1, 64, "If a client has acknowledged none of this many latest snapshots, the host sends "
        "it a full snapshot instead of a delta").into(&SnapshotSettings::baselines),
    quantity("interest_radius", kMetres, {}, 0.001, 1e6, "A client receives, and can hit, only the entities within "
        "this distance of its player. There is no hysteresis, and an entity is sent in full each time that it enters. "
        "By default there is no limit").into(&SnapshotSettings::interest_radius_m),
    parent("distance_rates", kList, "Lower send rates for what is far from a client's player. They do not apply to "
        "spawns, despawns or what the client predicts", {
      required(quantity("beyond", kMetres, {}, 0.001, 1e6, "The distance beyond which this rate applies")
          .into(&DistanceRate::beyond_m)),
      required(frequency("send_rate", {}, 0.001, "The most times a second that the host sends such an entity")
          .into(&DistanceRate::send_hz)),
    }),
    choice("oversize", "fragment", {"fragment", "split", "prioritize"}, "What the host does with a snapshot that "
        "exceeds one packet: cut it into fragments that must all arrive, split it into packets that are each usable "
        "alone, or send only the most urgent entities (prioritize)").into(&SnapshotSettings::oversize),
    quantity("budget", kBytes, {}, 32, 1e6, "The most bytes in one snapshot, if snapshots.oversize is prioritize. The "
        "default is what fits in one packet").into(&SnapshotSettings::budget_bytes),
  }).only_for(kHasHost);
}

Setting lag_compensation_row() {
  return parent("lag_compensation", kGroup, "How the host rewinds targets when it tests a shot", {
    leaf("enabled", kFlag, {}, "Whether the host tests a shot with the targets rewound to where the shooter saw them. "
        "The default is true if authority is host").into(&LagCompensationSettings::enabled).only_for(kHasHost)
        .default_from([](const Json& all) -> Json { return all["authority"] == "host"; }),
    netcode_time("max_rewind", "250ms", "The limit on how far the host rewinds for a shot. If lag_compensation.clamp "
        "is lenient, the shooter's round trip is added to it").into(&LagCompensationSettings::max_rewind_ns),
    netcode_time("history", "1s", "How long the host keeps the past positions of targets. It never rewinds further")
        .into(&LagCompensationSettings::history_ns),
    choice("clamp", "lenient", {"lenient", "strict"}, "How the host limits a rewind: lenient allows max_rewind plus "
        "the shooter's round trip, and strict allows the round trip plus 2 ticks, but at most max_rewind")
        .into(&LagCompensationSettings::strict),
  }).only_for(kHostAuthority);
}

Setting bots_row() {
  return parent("bots", kList, "Groups of bots. They are assigned to the players in order, and the list repeats", {
    integer("count", 1, 1, kMaxPlayers, "The number of bots in this group")
        .into(&BotGroup::count).also_for(kHasPackets),
    leaf("behavior", kText, {}, "How these bots play; see netplay list behaviors. The default is fighter, but it is "
        "striker in the game pitch, and random in a game that lacks the inputs of fighter").also_for(kHasPackets),
    parent("script", kList, "Steps that give these bots exact inputs, instead of a behavior. They play in a loop", {
      required(long_time("for", {}, 1e-6, "How long this step of the script lasts")),
      leaf("input", kOpen, Json::object(), "The value of each input during this step, by name. All others are 0"),
    }).also_for(kHasPackets),
    leaf("recording", kFile, {}, "A CSV file of timed inputs that these bots play in a loop, instead of a behavior")
        .also_for(kHasPackets),
    link_row("Link settings for these bots, which override those under link").also_for(kHasPackets),
    frequency("frame_rate", {}, 1, "The frames per second that these bots draw, instead of the scenario's frame_rate")
        .into(&BotGroup::frame_rate_hz),
    quantity("clock_skew", kPercent, "0%", -50, 100, "How much too fast these bots' clocks run. With -1%, they run 1% "
        "too slow").into(&BotGroup::clock_skew),
    quantity("claim_offset", kMilliseconds, "0ms", -10'000, 10'000, "To test cheating, these bots ask the host to "
        "rewind each shot this much further than the moment that they really saw")
        .into(&BotGroup::claim_offset_ns).only_for(kHasHost),
  });
}

Setting host_row() {
  return parent("host", kGroup, "The host's machine, and its own connection", {
    leaf("plays", kFlag, false, "Whether the host is a listen server: player 0 is on its machine, and has no link"),
    link_row("The host's own connection, such as a home line. Every client's packets cross it as well as their own "
        "link, and share its bandwidth and its bursts of loss").also_for(kHasPackets),
    quantity("bandwidth", kBitsPerSecond, {}, 100, 1e12, "The capacity of the host's upload, which all clients "
        "share, like host.link.up.bandwidth. By default there is no limit").also_for(kHasPackets),
    integer("queue_packets", 1000, 1, 1e6, "How many packets can queue behind host.bandwidth before more are dropped")
        .also_for(kHasPackets),
  }).only_for(kHasHost);
}

Setting priority_row() {
  return quantity("priority", kNumber, 1, 0.001, 1e6, "If snapshots.oversize is prioritize, how urgent this kind of "
      "entity is. Under a tight budget, a higher priority is sent more often").into(&Kind::priority);
}

Setting kind_send_rate_row() {
  return frequency("send_rate", {}, 0.001, "The most times a second that the host sends an entity of this kind. By "
      "default it can be in every snapshot").into(&Kind::send_rate_hz);
}

Setting entities_row() {
  return parent("entities", kList, "Kinds of object, other than players, that the host moves and sends in snapshots", {
    required(leaf("kind", kText, {}, "The name of this kind of entity in reports and rules").into(&Kind::name)),
    integer("count", {}, 0, kMaxEntities, "How many entities of this kind exist for the whole run. The default is 1, "
        "or 0 if there is a spawn_rate").into(&Motion::standing_count)
        .default_from([](const Json& kind) -> Json { return kind.has("spawn_rate") ? 0 : 1; }),
    frequency("spawn_rate", {}, 0.001, "How many new entities of this kind appear each second. It needs a lifetime")
        .into(&Motion::spawn_rate_hz),
    long_time("lifetime", {}, 0.001, "How long each spawned entity exists").into(&Motion::lifetime_seconds),
    leaf("compensated", kFlag, false, "Whether shots can hit these entities, so that lag compensation rewinds them")
        .into(&Kind::compensated),
    quantity("hit_radius", kMetres, "50cm", 0.001, 1000, "The radius of the sphere that a shot must hit, if these "
        "entities are compensated").into(&Kind::hit_radius_m),
    kind_send_rate_row(),
    priority_row(),
    parent("motion", kGroup, "How the host moves these entities", {
      choice("type", {}, {"static", "orbit", "wander", "linear"}, "The entities' path: orbit circles the world's "
          "centre, linear goes straight and bounces off the walls, and wander also turns every 1 to 3 s. The default "
          "is static, or linear if there is a spawn_rate").into(&Motion::type)
          .default_from([](const Json& kind) -> Json { return kind.has("spawn_rate") ? "linear" : "static"; }),
      quantity("radius", kMetres, {}, 0.001, 50'000, "The radius of the circle, if the motion's type is orbit. The "
          "default is 5m").into(&Motion::radius_m)
          .default_from([](const Json& kind) { return kind["motion"]["type"] == "orbit" ? "5m" : Json(); }),
      quantity("speed", kMetresPerSecond, {}, 0, 10'000, "How fast these entities move. The default is 5m/s")
          .into(&Motion::speed_m_per_s)
          .default_from([](const Json& kind) { return kind["motion"]["type"] != "static" ? "5m/s" : Json(); }),
    }),
    fields_row("The fields of these entities in addition to position and velocity, which every entity has"),
  }).only_for(kHasHost);
}

Setting messages_row() {
  return parent("messages", kList, "Traffic other than snapshots and commands, such as chat or loot", {
    required(leaf("name", kText, {}, "The message's name in reports and rules").into(&MessageSpec::name)),
    choice("from", "client", {"client", "host"}, "Whether every client sends this message, or the host does"),
    choice("to", {}, {"host", "all", "one"}, "Who receives the message. A client sends to the host (the default), or "
        "through it to all other clients. The host sends to all clients (the default), or to one client at a time, in "
        "turn").default_from([](const Json& message) -> Json { return message["from"] == "client" ? "host" : "all"; }),
    required(quantity("size", kBytes, {}, 1, 65536, "The message's payload in bytes").into(&MessageSpec::size_bytes)),
    frequency("rate", 1, 0.001, "How many of these messages each sender sends per second, at even intervals")
        .into(&MessageSpec::rate_hz),
    choice("delivery", "unreliable", {"unreliable", "sequenced", "reliable_unordered", "reliable_ordered"},
        "The delivery guarantee. A reliable message is resent until it is acknowledged. A sequenced one is sent once, "
        "and is dropped if a newer one has arrived").into(&MessageSpec::delivery),
    integer("max_resends", {}, 0, 1e6, "How many times a reliable_unordered message is resent before its sender gives "
        "up. By default there is no limit").into(&MessageSpec::max_resends),
  }).only_for(kHasHost);
}

Setting events_row() {
  const auto types = names_of(EventType());
  return parent("events", kList, "Things that happen at set times, such as an outage or a player joining", {
    required(long_time("at", {}, 0, "When the event starts, counted from the end of the warm-up")),
    required(choice("type", {}, {types.begin(), types.end()}, "What happens: link changes link settings, outage "
        "drops every packet, stall holds packets and then delivers them, hitch freezes the client or the host, "
        "displace moves the player on the host, join and leave add and remove the player, and rebind gives its "
        "client a new address")),
    long_time("for", {}, 1e-6, "How long the event lasts. Without it, a link or outage event lasts to the run's end"),
    integer("players", {}, 0, kMaxPlayers - 1, "The players that the event affects, numbered from 0. The default is "
        "all of them", kNumbers),
    leaf("host", kFlag, {}, "Whether a hitch event freezes the host. It then freezes no player, unless players names "
        "some"),
    choice("direction", {}, {"both", "down", "up"}, "The direction that a link, outage or stall event affects. Down is "
        "from the host to the client. The default is both"),
    link_row("The link settings that an event of the type link changes"),
    quantity("by", kMetres, {}, -1e6, 1e6, "How far a displace event moves the player, as [x, y, z]", kNumbers),
  }).also_for(kHasPackets);
}

Setting phases_row() {
  return parent("phases", kList, "The parts of a match, such as a lobby and a crowded end. Each is played for the "
      "scenario's duration with its own settings, and each must pass", {
    required(leaf("name", kText, {}, "The phase's name in reports")),
    required(long_time("for", {}, 0.001, "How long the phase lasts in a real match. The match's metrics and its bill "
        "weigh the phases by this")),
    leaf("set", kOverrides, Json::object(), "The settings that differ in this phase, by their paths, such as players "
        "or game.size. They override the scenario's settings and the flags"),
  });
}

Setting accept_row() {
  Setting row = leaf("accept", kTexts, Json::list(), "Names of findings that should not fail the run. They are still "
      "reported; see netplay list findings");
  for (const FindingInfo& finding : kFindings)
    if (!has_item(row.choices, finding.name)) row.choices.emplace_back(finding.name);
  return row;
}

Setting whole_scenario() {
  return parent("", kGroup, "A netplay scenario", {
    integer("format_version", kFormatVersion, 1, kFormatVersion, "The version of the scenario file format")
        .also_for(kHasProbes),
    leaf("name", kText, "default", "The scenario's name in reports. A file without one uses the file's name")
        .also_for(kHasProbes),
    leaf("description", kText, "", "Free text that says what the scenario is for").also_for(kHasProbes),
    leaf("extends", kText, {}, "Another scenario whose settings this one inherits: a path relative to this file, or "
        "the name of a built-in scenario"),
    choice("preset", {}, builtin_names(Builtin::kPreset),
        "Start from a known system's netcode; see netplay list presets"),
    integer("seed", 1, 0, 1e15, "The seed of every random choice in the run")
        .into(&Scenario::seed).also_for(kHasProbes),
    integer("repeat", 1, 1, 100'000, "The number of runs to combine, with consecutive seeds")
        .into(&Scenario::repeat).also_for(kHasProbes),
    integer("players", 4, 1, kMaxPlayers, "The number of clients, each played by a bot").also_for(kHasProbes),
    long_time("duration", "60s", 0.001, "How long to measure, after the warm-up").also_for(kHasProbes),
    long_time("warmup", "2s", 0, "How long the game plays before measuring starts. Times in events and reports count "
        "from the end of it").also_for(kHasProbes),
    frequency("tick_rate", 60, 1, "Simulation steps per second").into(&Rates::tick_hz),
    frequency("send_rate", {}, 0.1, "Snapshots per second to each client (default 20, or tick_rate if lower)")
        .into(&Rates::send_hz).only_for(kHasHost)
        .default_from([](const Json& all) -> Json { return std::min(20.0, all["tick_rate"].number()); }),
    frequency("input_rate", {}, 0.1, "Input packets per second from each client. The default is tick_rate, or "
        "send_rate under client authority").into(&Rates::input_hz)
        .default_from([](const Json& all) { return all[all["authority"] == "client" ? "send_rate" : "tick_rate"]; }),
    frequency("frame_rate", 60, 1, "Frames per second that each client draws").into(&BotGroup::frame_rate_hz),
    leaf("game", kOpen, Json::object(), "The game to play (game.name), and the settings that this game declares"),
    link_row("The simulated network connection of each client, in both directions").also_for(kHasPackets),
    transport_row(),
    inputs_row(),
    choice("authority", "host", {"host", "client", "peers"}, "Who decides where a player is: the host, the player's "
        "own client, or peers that each simulate the whole game (rollback or lockstep)").into(&Scenario::authority),
    prediction_row(),
    rollback_row(),
    interpolation_row(),
    snapshots_row(),
    lag_compensation_row(),
    bots_row(),
    parent("player", kGroup, "How the host sends the players' state in snapshots", {
      kind_send_rate_row(),
      priority_row(),
      fields_row("Extra fields in every player's state. They take space in snapshots, but do not affect play"),
    }).only_for(kHasHost),
    host_row(),
    entities_row(),
    messages_row(),
    events_row(),
    phases_row(),
    leaf("phase", kText, {}, "Play only the phase with this name, as a scenario of its own"),
    leaf("expect", kTexts, Json::list(), "Rules such as 'prediction_error.p99 < 5cm'. If one fails, netplay exits 1")
        .also_for(kHasProbes),
    accept_row().also_for(kHasProbes),
    integer("trials", {}, 0, 1000, "The most extra runs that netplay plays to try its advice. With 0 it tries none. "
        "The default depends on the size of the run"),
  });
}
// clang-format on

}  // namespace
}  // namespace setting_rows

Setting Setting::default_from(Json (*derive)(const Json& others)) && {
  derive_default = derive;
  return std::move(*this);
}

Setting Setting::only_for(Traits netcodes) && {
  if (needs == kAnyNetcode) needs = netcodes;
  for (Setting& row : children) row = std::move(row).only_for(netcodes);
  return std::move(*this);
}

Setting Setting::also_for(Traits real_source) && {
  source = real_source;
  return std::move(*this);
}

const Setting* Setting::child(std::string_view key) const {
  for (const Setting& row : children)
    if (row.name == key) return &row;
  for (const Setting& row : children)
    if (same_name(row.name, key)) return &row;
  return nullptr;
}

const Setting* Setting::main_child() const {
  for (const char* key : {"profile", "name", "behavior", "kind", "type", "mode", "enabled"}) {
    const Setting* main = child(key);
    const auto is_also_needed = [&](const Setting& row) { return row.required && &row != main; };
    if (main != nullptr && !name.empty() && std::ranges::none_of(children, is_also_needed)) return main;
  }
  return nullptr;
}

const Setting& scenario_settings() {
  static const Setting table = setting_rows::whole_scenario();
  return table;
}

const Setting& setting_at(std::string_view path) {
  const Setting* row = &scenario_settings();
  for (const std::string_view key : split(path, '.')) {
    row = row->child(key);
    ensure(row != nullptr && row->name == key, "the code names only settings that the table has");
  }
  return *row;
}

}  // namespace netplay
