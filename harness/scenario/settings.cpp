#include "harness/scenario/settings.h"

#include <algorithm>

#include "harness/metrics/finding_table.h"
#include "harness/scenario/builtin.h"
#include "harness/scenario/scenario.h"

namespace netplay {
namespace {

using Kinds = SettingKind;
using Rows = std::vector<Setting>;

constexpr double kWeekSeconds = 7 * 86400;
constexpr double kMaxHertz = 1000;

Setting plain(const char* name, SettingKind kind, const Json& fallback, const char* help) {
  return {.name = name, .kind = kind, .help = help, .fallback = fallback};
}

Setting nest(const char* name, SettingKind kind, const char* help, Rows children) {
  return {.name = name, .kind = kind, .help = help, .children = std::move(children)};
}

Setting amount(const char* name, Dimension dimension, const Json& fallback, double min, double max, const char* help) {
  Setting row = plain(name, Kinds::kQuantity, fallback, help);
  row.dimension = dimension;
  row.min = min;
  row.max = max;
  row.whole = dimension == Dimension::kBytes;
  return row;
}

Setting count(const char* name, const Json& fallback, double min, double max, const char* help) {
  Setting row = amount(name, Dimension::kNumber, fallback, min, max, help);
  row.whole = true;
  return row;
}

Setting frequency(const char* name, const Json& fallback, double min, const char* help) {
  return amount(name, Dimension::kHertz, fallback, min, kMaxHertz, help);
}

Setting span(const char* name, const Json& fallback, double min_seconds, const char* help) {
  return amount(name, Dimension::kSeconds, fallback, min_seconds, kWeekSeconds, help);
}

Setting share(const char* name, const char* help) { return amount(name, Dimension::kPercent, {}, 0, 100, help); }

Setting gain(const char* name, double fallback, const char* help) {
  return amount(name, Dimension::kNumber, fallback, 0, 1, help);
}

Setting data_rate(const char* name, const char* help) {
  return amount(name, Dimension::kBitsPerSecond, {}, 100, 1e12, help);
}

Setting with_kind(SettingKind kind, Setting row) {
  row.kind = kind;
  return row;
}

Setting netcode_time(const char* name, const char* fallback, const char* help) {
  return with_kind(Kinds::kNetcodeTime, amount(name, Dimension::kMilliseconds, fallback, 0, 10'000, help));
}

Setting tick_count(const char* name, const char* fallback, const char* help) {
  Setting row = netcode_time(name, fallback, help);
  row.is_stored_in_ticks = true;
  return row;
}

Setting choice(const char* name, const Json& fallback, std::vector<std::string> choices, const char* help) {
  Setting row = plain(name, Kinds::kChoice, fallback, help);
  row.choices = std::move(choices);
  return row;
}

Setting required(Setting row) {
  row.required = true;
  return row;
}

Rows one_way_link_rows() {
  return {
      plain("profile", Kinds::kProfile, {}, "A built-in profile or a profile file, which resets the link first"),
      amount("delay", Dimension::kMilliseconds, {}, 0, 10'000, "One-way delay").into(&LinkSettings::delay_ns),
      amount("rtt", Dimension::kMilliseconds, {}, 0, 20'000, "Round trip: half of it each way"),
      amount("jitter", Dimension::kMilliseconds, {}, 0, 10'000, "Added to or taken from the delay of each packet")
          .into(&LinkSettings::jitter_ns),
      choice("distribution", {}, {"uniform", "normal", "pareto", "paretonormal"}, "The shape of the jitter")
          .into(&LinkSettings::jitter_shape),
      plain("keep_order", Kinds::kFlag, {},
            "Whether a packet waits for slower ones that were sent before it; true if absent. If false, jitter "
            "reorders packets")
          .into(&LinkSettings::keeps_order),
      share("loss", "Packets lost, in each direction").into(&LinkSettings::loss),
      with_kind(Kinds::kBurst, amount("burst", Dimension::kMilliseconds, {}, 1, 600'000,
                                      "Mean length of a run of losses, such as 200ms or 4 packets")),
      share("duplicate", "Packets that arrive twice").into(&LinkSettings::duplicate),
      share("reorder", "Packets that skip the delay, and so overtake others").into(&LinkSettings::reorder),
      share("corrupt", "Packets damaged on the way, which use bandwidth and are then dropped by a checksum")
          .into(&LinkSettings::corrupt),
      data_rate("bandwidth", "The most that the link carries, headers included").into(&LinkSettings::bits_per_second),
      count("queue_packets", {}, 1, 1e6,
            "Packets that may wait for bandwidth or a trace; 1,000 if absent. Beside netem it is its limit")
          .into(&LinkSettings::queue_packets),
      plain("trace", Kinds::kFile, {}, "A Mahimahi trace of the link's capacity, played in a loop"),
      plain("ping_log", Kinds::kFile, {}, "A ping or irtt log to replay, in place of earlier delay, jitter and loss"),
      amount("ping_log_interval", Dimension::kMilliseconds, {}, 0.001, 3'600'000,
             "The time between the log's probes; if absent, what the log says, or 1s"),
      plain("netem", Kinds::kText, {}, "tc netem arguments, or a whole tc command, which replace the link"),
  };
}

Setting link_row(const char* help) {
  Rows rows = one_way_link_rows();
  rows.push_back(nest("down", Kinds::kLink, "The same keys, from the host to a client only", one_way_link_rows()));
  rows.push_back(nest("up", Kinds::kLink, "The same keys, from a client to the host only", one_way_link_rows()));
  return nest("link", Kinds::kLink, help, std::move(rows));
}

Setting fields_row(const char* help) {
  return nest(
      "fields", Kinds::kList, help,
      {
          required(plain("name", Kinds::kText, {}, "Its name in reports").into(&FieldSpec::name)),
          required(choice("type", {}, field_type_names(), "Its type").into(&FieldSpec::type)),
          amount("min", Dimension::kNumber, {}, -1e12, 1e12, "Least value of a float, vec3 or integer")
              .into(&FieldSpec::min),
          amount("max", Dimension::kNumber, {}, -1e12, 1e12, "Greatest value of a float, vec3 or integer")
              .into(&FieldSpec::max),
          with_kind(Kinds::kNumbers, amount("range", Dimension::kNumber, {}, -1e12, 1e12, "[min, max]")),
          amount("precision", Dimension::kNumber, {}, 1e-9, 1e9, "Step of a float or vec3").into(&FieldSpec::precision),
          count("bits", {}, 1, 32, "Bits of an integer, or of each of a quaternion's three parts (10)")
              .into(&FieldSpec::size),
          amount("size", Dimension::kBytes, {}, 1, 65536, "Length of bytes").into(&FieldSpec::size),
          frequency("changes", {}, 0, "How often it takes a new value; if absent never, and deltas leave it out")
              .into(&FieldSpec::changes_hz),
          frequency("send_rate", {}, 0.001, "How often it may be sent, in place of its kind's rate")
              .into(&FieldSpec::send_rate_hz),
      });
}

Json payload_limit_of_transport(const Json& all) {
  return default_max_payload_bytes(find_transport(all["transport"]["name"].text()),
                                   all["transport"]["ip"] == "v6" ? kIpv6HeaderBytes : kIpv4HeaderBytes);
}

Setting transport_row() {
  return nest("transport", Kinds::kGroup, "What carries the packets",
              {
                  choice("name", "udp", transport_names(), "The transport"),
                  choice("ip", "v4", {"v4", "v6"}, "The IP version").also_for(kHasPackets),
                  amount("overhead", Dimension::kBytes, 0, 0, 1000,
                         "More header bytes in every packet, as of a relay or a tunnel")
                      .into(&Transport::overhead_bytes)
                      .also_for(kHasPackets),
                  amount("max_payload", Dimension::kBytes, {}, 64, 64'000,
                         "Most payload in one packet; the transport's own limit if absent")
                      .into(&Transport::max_payload_bytes)
                      .or_else(payload_limit_of_transport),
              });
}

Setting inputs_row() {
  return nest("inputs", Kinds::kGroup, "How commands reach the host",
              {
                  count("redundancy", 4, 1, 64,
                        "Packets that carry each command, unless a snapshot first says that it was applied")
                      .into(&InputSettings::redundancy),
                  count("queue_commands", 16, 1, 4096, "Commands that the host holds for a player")
                      .into(&InputSettings::queue_commands),
                  count("target_depth", {}, 1, 4096,
                        "The depth at which the host starts to apply commands, and that steering holds; 2 if absent")
                      .into(&InputSettings::target_depth)
                      .or_else([](const Json& all) -> Json {
                        return std::min(2.0, all["inputs"]["queue_commands"].number());
                      }),
                  count("credits", 6, 1, 4096, "Most commands applied in one tick; the host earns one a tick")
                      .into(&InputSettings::credits),
                  plain("paced", Kinds::kFlag, true,
                        "If false, every tick has all the credits, as in a server that runs whatever has come")
                      .into(&InputSettings::paced),
                  plain("steering", Kinds::kFlag, true, "Whether a client bends its tick to hold the queue's depth")
                      .into(&InputSettings::steering),
                  choice("on_starved", "wait", {"wait", "repeat", "neutral"},
                         "Whether an empty queue leaves the player unstepped, repeats its last command or gives zeros")
                      .into(&InputSettings::on_starved),
                  choice("on_overflow", "drop_newest", {"drop_newest", "drop_oldest"}, "What a full queue drops")
                      .into(&InputSettings::drops_oldest),
                  fields_row("Extra fields in every command")
                      .only_for(kHostAuthority | kPeerToPeer)
                      .also_for(kHasPackets),
              })
      .only_for(kHostAuthority);
}

Setting prediction_row() {
  return nest(
      "prediction", Kinds::kGroup, "How a client runs ahead of the host",
      {
          plain("enabled", Kinds::kFlag, {}, "Whether it predicts; true if absent, but not under client authority")
              .into(&PredictionSettings::enabled)
              .only_for(kHasHost)
              .or_else([](const Json& all) -> Json { return all["authority"] != "client"; }),
          netcode_time("smoothing", "100ms",
                       "A correction fades exponentially, with a time constant of half this; 0 snaps")
              .into(&PredictionSettings::smoothing_ns)
              .only_for(kHostAuthority | kPeerToPeer),
          netcode_time("reconcile_delay", "0ms",
                       "It reconciles with a snapshot only once another has arrived that is at least this much newer")
              .into(&PredictionSettings::reconcile_delay_ns)
              .only_for(kHostAuthority),
          plain("omit", Kinds::kTexts, Json::list(),
                "Player fields that keep the client's value in a reconciliation, such as vertical_velocity")
              .only_for(kHostAuthority),
          plain("snap_state", Kinds::kFlag, true,
                "Whether both sides round state to wire precision after each step, or only the wire does")
              .into(&PredictionSettings::snap_state),
          choice("others", "off", {"off", "repeat", "decay", "neutral"},
                 "Whether it predicts the other players too, and what stands for a command that it lacks")
              .into(&PredictionSettings::others)
              .only_for(kHostAuthority),
          netcode_time("decay", "150ms",
                       "How long a decaying command's floats take to fade evenly to 0; buttons hold until then")
              .into(&PredictionSettings::decay_ns)
              .only_for(kHostAuthority),
      });
}

Setting rollback_row() {
  return nest("rollback", Kinds::kGroup, "How peers keep in step",
              {
                  tick_count("input_delay", "0 ticks",
                             "How long a peer holds its own input back; each tick of it is one less to roll back")
                      .into(&RollbackSettings::input_delay_ticks),
                  tick_count("window", "8 ticks", "The most ticks that it simulates on guessed inputs; 0 is lockstep")
                      .into(&RollbackSettings::window_ticks),
                  plain("time_sync", Kinds::kFlag, true, "Whether a peer that is 3 ticks ahead waits for the others")
                      .into(&RollbackSettings::time_sync),
                  tick_count("sync_average", "30 ticks", "The time over which it averages its lead")
                      .into(&RollbackSettings::sync_average_ticks),
                  tick_count("sync_interval", "60 ticks", "The least time from one such wait to the next")
                      .into(&RollbackSettings::sync_interval_ticks),
                  amount("timeout", Dimension::kMilliseconds, {}, 1, 3'600'000,
                         "A peer that hears nothing from another for this long is disconnected; never if absent")
                      .into(&RollbackSettings::timeout_ns),
              })
      .only_for(kPeerToPeer);
}

Setting interpolation_row() {
  return nest(
      "interpolation", Kinds::kGroup, "How a client draws everything else",
      {
          choice("mode", "fixed", {"fixed", "adaptive"}, "Adaptive adds the measured jitter to the delay")
              .into(&InterpolationSettings::adaptive),
          netcode_time("delay", "100ms", "How far behind the arrival of snapshots it draws")
              .into(&InterpolationSettings::delay_ns),
          netcode_time("min_delay", "0ms", "A floor for the delay, such as 2 snapshots")
              .into(&InterpolationSettings::min_delay_ns),
          netcode_time("max_delay", "250ms", "The most that an adaptive delay grows to")
              .into(&InterpolationSettings::max_delay_ns),
          netcode_time("max_extrapolation", "100ms", "How far past the newest snapshot it guesses")
              .into(&InterpolationSettings::max_extrapolation_ns),
          gain("clock_gain", 0.1, "How fast the clock offset follows each snapshot; 0 takes it once")
              .into(&InterpolationSettings::clock_gain),
          gain("jitter_rise_gain", 0.2,
               "How fast the jitter estimate rises. It follows the gap of two arrivals less that of their stamps")
              .into(&InterpolationSettings::jitter_rise_gain),
          gain("jitter_fall_gain", 0.01, "How fast the jitter estimate falls")
              .into(&InterpolationSettings::jitter_fall_gain),
          count("buffer_snapshots", {}, 2, 16384, "States kept of an entity; if absent 16, or what the delay needs")
              .into(&InterpolationSettings::buffer_snapshots),
      });
}

Setting snapshots_row() {
  return nest(
      "snapshots", Kinds::kGroup, "What the host sends",
      {
          plain("delta", Kinds::kFlag, true, "Whether to send only what changed since the last acknowledgement")
              .into(&SnapshotSettings::delta),
          count("baselines", 64, 1, 64, "How many snapshots old an acknowledgement may be before a full one")
              .into(&SnapshotSettings::baselines),
          amount("interest_radius", Dimension::kMetres, {}, 0.001, 1e6,
                 "How far a client sees and can hit, with no margin; all if absent. What enters is sent whole")
              .into(&SnapshotSettings::interest_radius_m),
          choice("oversize", "fragment", {"fragment", "split", "prioritize"}, "What to do with a large snapshot")
              .into(&SnapshotSettings::oversize),
          amount("budget", Dimension::kBytes, {}, 32, 1e6, "Size of a prioritized snapshot; one packet if absent")
              .into(&SnapshotSettings::budget_bytes),
      });
}

Setting lag_compensation_row() {
  return nest("lag_compensation", Kinds::kGroup, "How the host judges shots",
              {
                  plain("enabled", Kinds::kFlag, {}, "Whether it rewinds; true if absent and the host has authority")
                      .into(&LagCompensationSettings::enabled)
                      .only_for(kHasHost)
                      .or_else([](const Json& all) -> Json { return all["authority"] == "host"; }),
                  netcode_time("max_rewind", "250ms", "The limit on a claim, as `clamp` applies it")
                      .into(&LagCompensationSettings::max_rewind_ns),
                  netcode_time("history", "1s", "How long positions are kept; no rewind goes further")
                      .into(&LagCompensationSettings::history_ns),
                  choice("clamp", "lenient", {"lenient", "strict"},
                         "Lenient allows max_rewind plus the round trip; strict, the lesser of max_rewind and the "
                         "round trip plus 2 ticks")
                      .into(&LagCompensationSettings::strict),
              });
}

Setting bots_row() {
  return nest(
      "bots", Kinds::kList, "Groups that fill the players in order, and repeat",
      {
          count("count", 1, 1, kMaxPlayers, "Bots in the group").into(&BotGroup::count).also_for(kHasPackets),
          plain("behavior", Kinds::kText, {},
                "What they do; if absent fighter, striker on the pitch, or random in a game that lacks their inputs")
              .also_for(kHasPackets),
          nest("script", Kinds::kList, "Timed inputs, in a loop",
               {required(span("for", {}, 1e-6, "How long the step lasts")),
                plain("input", Kinds::kOpen, Json::object(), "Inputs by name; the rest are 0")})
              .also_for(kHasPackets),
          plain("recording", Kinds::kFile, {}, "A CSV of timed inputs, played in a loop").also_for(kHasPackets),
          link_row("Their link, over the scenario's").also_for(kHasPackets),
          frequency("frame_rate", {}, 1, "Their own frame rate").into(&BotGroup::frame_rate_hz),
          amount("clock_skew", Dimension::kPercent, "0%", -50, 100, "How fast their clocks run; negative is slow")
              .into(&BotGroup::clock_skew),
          amount("claim_offset", Dimension::kMilliseconds, "0ms", -10'000, 10'000,
                 "A lie: how much earlier than the truth they say they saw what they shot at")
              .into(&BotGroup::claim_offset_ns)
              .only_for(kHasHost),
      });
}

Setting priority_row() {
  return amount("priority", Dimension::kNumber, 1, 0.001, 1e6, "Its weight when prioritizing").into(&Kind::priority);
}
Setting kind_rate_row() {
  return frequency("send_rate", {}, 0.001, "How often it may be sent; every snapshot if absent")
      .into(&Kind::send_rate_hz);
}

Setting entities_row() {
  return nest(
      "entities", Kinds::kList, "Things in the world that the host moves",
      {
          required(plain("kind", Kinds::kText, {}, "Their name in reports").into(&Kind::name)),
          count("count", {}, 0, kMaxEntities, "How many are always there; 1 if absent and none spawn")
              .into(&Motion::standing_count)
              .or_else([](const Json& kind) -> Json { return kind.has("spawn_rate") ? 0 : 1; }),
          frequency("spawn_rate", {}, 0.001, "How often one more appears; it needs a lifetime")
              .into(&Motion::spawn_rate_hz),
          span("lifetime", {}, 0.001, "How long a spawned one lives").into(&Motion::lifetime_seconds),
          plain("compensated", Kinds::kFlag, false, "Whether shots can hit them, with rewinding")
              .into(&Kind::compensated),
          amount("hit_radius", Dimension::kMetres, "50cm", 0.001, 1000, "Their size, for shots")
              .into(&Kind::hit_radius_m),
          kind_rate_row(),
          priority_row(),
          nest("motion", Kinds::kGroup, "How they move",
               {
                   choice("type", {}, {"static", "orbit", "wander", "linear"},
                          "Orbit circles the centre, linear bounces off walls, and wander also turns every 1 "
                          "to 3 s. If absent, linear for those that spawn and else static")
                       .into(&Motion::type)
                       .or_else([](const Json& kind) -> Json { return kind.has("spawn_rate") ? "linear" : "static"; }),
                   amount("radius", Dimension::kMetres, {}, 0.001, 50'000, "Of an orbit; 5m if absent")
                       .into(&Motion::radius_m)
                       .or_else([](const Json& kind) { return kind["motion"]["type"] == "orbit" ? "5m" : Json(); }),
                   amount("speed", Dimension::kMetresPerSecond, {}, 0, 10'000, "5m/s if absent")
                       .into(&Motion::speed_m_per_s)
                       .or_else([](const Json& kind) { return kind["motion"]["type"] != "static" ? "5m/s" : Json(); }),
               }),
          fields_row("Fields beside position and velocity"),
      });
}

Setting messages_row() {
  return nest(
      "messages", Kinds::kList, "Traffic beside the snapshots",
      {
          required(plain("name", Kinds::kText, {}, "Its name in reports").into(&MessageSpec::name)),
          choice("from", "client", {"client", "host"}, "Who sends it"),
          choice("to", {}, {"host", "all", "one"},
                 "Who gets it. From a client, all is the others, through the host; from the host, one is each in turn. "
                 "If absent, host or all")
              .or_else([](const Json& message) -> Json { return message["from"] == "client" ? "host" : "all"; }),
          required(amount("size", Dimension::kBytes, {}, 1, 65536, "Its length").into(&MessageSpec::size_bytes)),
          frequency("rate", 1, 0.001, "How many each sender makes a second, evenly spaced").into(&MessageSpec::rate_hz),
          choice("delivery", "unreliable", {"unreliable", "sequenced", "reliable_unordered", "reliable_ordered"},
                 "What is promised of it")
              .into(&MessageSpec::delivery),
          count("max_resends", {}, 0, 1e6, "When a reliable_unordered message is given up; never if absent")
              .into(&MessageSpec::max_resends),
      });
}

Setting events_row() {
  return nest(
      "events", Kinds::kList, "Things that happen at set times",
      {
          required(span("at", {}, 0, "When, from the end of the warm-up")),
          required(choice("type", {}, {"link", "outage", "stall", "hitch", "displace", "join", "leave"}, "What")),
          span("for", {}, 1e-6, "How long; a link or an outage lasts to the end if absent"),
          with_kind(Kinds::kNumbers, count("players", {}, 0, kMaxPlayers - 1, "For whom, from 0; all if absent")),
          choice("direction", {}, {"both", "down", "up"}, "Of a link, an outage or a stall; both if absent"),
          link_row("What a link event changes"),
          with_kind(Kinds::kNumbers, amount("by", Dimension::kMetres, {}, -1e6, 1e6, "A displacement, as [x, y, z]")),
      });
}

Setting accept_row() {
  Setting row =
      plain("accept", Kinds::kTexts, Json::list(), "Kinds of finding that are reported, but do not fail a run");
  for (const FindingInfo& finding : kFindings) row.choices.emplace_back(finding.name);
  return row;
}

Setting whole_scenario() {
  return nest(
      "", Kinds::kGroup, "A netplay scenario",
      {
          count("format_version", kFormatVersion, 1, kFormatVersion, "The version of this format").also_for(kHasProbes),
          plain("name", Kinds::kText, "default", "Its name in reports; the file's name if absent").also_for(kHasProbes),
          plain("description", Kinds::kText, "", "What it is for").also_for(kHasProbes),
          plain("extends", Kinds::kText, {}, "A scenario to start from: a file beside this one, or a built-in one"),
          choice("preset", {}, builtin_names(Builtin::kPreset), "A known system's settings, to start from"),
          count("seed", 1, 0, 1e15, "Decides all luck").into(&Scenario::seed).also_for(kHasProbes),
          count("repeat", 1, 1, 100'000, "Runs to pool, with consecutive seeds")
              .into(&Scenario::repeat)
              .also_for(kHasProbes),
          count("players", 4, 1, kMaxPlayers, "Bot clients").also_for(kHasProbes),
          span("duration", "60s", 0.001, "Measured time").also_for(kHasProbes),
          span("warmup", "2s", 0, "Time that runs first and is not measured; time 0 is its end").also_for(kHasProbes),
          frequency("tick_rate", 60, 1, "Host steps a second").into(&Rates::tick_hz),
          frequency("send_rate", {}, 0.1, "Snapshots a second; the lesser of 20 and tick_rate if absent")
              .into(&Rates::send_hz)
              .only_for(kHasHost)
              .or_else([](const Json& all) -> Json { return std::min(20.0, all["tick_rate"].number()); }),
          frequency("input_rate", {}, 0.1,
                    "Input packets a second; follows tick_rate if absent, or send_rate under client authority")
              .into(&Rates::input_hz)
              .or_else([](const Json& all) { return all[all["authority"] == "client" ? "send_rate" : "tick_rate"]; }),
          frequency("frame_rate", 60, 1, "Frames that a client draws a second").into(&BotGroup::frame_rate_hz),
          plain("game", Kinds::kOpen, Json::object(), "The game's name, and its own settings"),
          link_row("Each client's link").also_for(kHasPackets),
          transport_row(),
          inputs_row(),
          choice("authority", "host", {"host", "client", "peers"}, "Who decides where a player is")
              .into(&Scenario::authority),
          prediction_row(),
          rollback_row(),
          interpolation_row().only_for(kHasHost),
          snapshots_row().only_for(kHasHost),
          lag_compensation_row().only_for(kHostAuthority),
          bots_row(),
          nest("player", Kinds::kGroup, "How players are sent",
               {kind_rate_row(), priority_row(), fields_row("Extra fields on every player")})
              .only_for(kHasHost),
          nest(
              "host", Kinds::kGroup, "The host's own connection",
              {data_rate("bandwidth", "One uplink that all clients share").into(&LinkSettings::bits_per_second),
               count("queue_packets", 1000, 1, 1e6, "Packets that may wait for it").into(&LinkSettings::queue_packets)})
              .only_for(kHasHost)
              .also_for(kHasPackets),
          entities_row().only_for(kHasHost),
          messages_row().only_for(kHasHost),
          events_row().also_for(kHasPackets),
          plain("expect", Kinds::kTexts, Json::list(), "Rules that decide the exit code").also_for(kHasProbes),
          accept_row().also_for(kHasProbes),
      });
}

}  // namespace

Setting Setting::or_else(Json (*derive)(const Json& others)) && {
  derived_fallback = derive;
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

std::vector<std::string> Setting::child_names() const {
  std::vector<std::string> names;
  names.reserve(children.size());
  for (const Setting& row : children) names.push_back(row.name);
  return names;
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
  static const Setting table = whole_scenario();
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
