#include "harness/advice/findings.h"

#include <fmt/core.h>

#include "harness/advice/link_quality.h"
#include "harness/advice/saturation.h"
#include "harness/wire/protocol.h"

namespace netplay {
namespace {

constexpr std::size_t kMostFindings = 3;
constexpr double kLongestSensibleRewindMillis = 2000;

/// The percentages at which a figure is a fault. One client has few samples, and the worst of many is unlucky.
struct Thresholds {
  double of_all = 0;
  double of_one = 0;
};

/// A fault that a setting can cure.
struct Fault {
  double weight = 0;
  double measured = 0;  ///< The metric, over all clients or of `client`.
  double curable = 0;   ///< The part of that which is not excused.
  std::optional<std::uint32_t> client;
  /// The clients that the advice has to serve.
  std::vector<std::uint32_t> sufferers;
};

class Adviser {
 public:
  Adviser(const Scenario& scenario, const Measurements& measurements, const Json& result)
      : scenario_(scenario),
        measurements_(measurements),
        result_(result),
        connectivity_(scenario),
        links_(scenario, measurements, connectivity_) {}

  std::vector<Finding> findings() {
    inexact_state();
    // A full link spoils every other figure, and no other advice would help.
    if (std::optional<Finding> saturation = saturation_of(scenario_, measurements_, connectivity_)) {
      add(std::move(*saturation));
      return std::move(findings_);
    }
    overflowing_queue();
    lost_inputs();
    made_up_inputs();
    late_queue();
    if (!drifting_clock()) thin_buffer();
    slow_kind();
    fragments();
    no_rewind();
    clamped_rewind();
    held_up_stream();
    return std::move(findings_);
  }

 private:
  static double figure_in(const Json& holder, std::string_view path) {
    const Json& figure = holder["metrics"].at_path(path);
    return (figure.is_object() ? figure["value"] : figure).optional_number().value_or(0);
  }
  double metric(std::string_view path) const { return figure_in(result_, path); }
  double metric(std::uint32_t client, std::string_view path) const {
    return figure_in(result_["clients"].items()[client], path);
  }
  double percent_caused_by(std::string_view cause) const {
    const double corrections = metric("correction_size.count");
    return corrections == 0 ? 0 : 100 * result_["correction_causes"][cause].number() / corrections;
  }
  Advice advice() const { return Advice(scenario_); }
  bool add(Finding finding) {
    if (!finding.advice.can_be_taken()) {
      if (finding.last_resort.empty()) return false;
      finding.advice = advice();
    }
    findings_.push_back(std::move(finding));
    return true;
  }

  /// Judges a percentage over all clients, and for each alone. `curable_part` takes a client and its figure.
  template <typename Part>
  std::optional<Fault> fault_in(Metric which, Thresholds thresholds, const Part& curable_part) const {
    const std::string_view name = which.info().name;
    double highest = 0;
    for (const Json& client : result_["clients"].items()) highest = std::max(highest, figure_in(client, name));
    // A healthy run is spared the survey of its links.
    if (metric(name) < thresholds.of_all && highest < thresholds.of_one) return std::nullopt;
    std::vector<double> curable(scenario_.player_count());
    double curable_sum = 0;
    double samples = 0;
    for (std::uint32_t client = 0; client < curable.size(); ++client) {
      const double figure = metric(client, name);
      if (figure > 0) curable[client] = std::max(0.0, curable_part(client, figure));
      const double own_samples = measurements_.clients[client].metrics.ratio(which).base;
      curable_sum += curable[client] * own_samples;
      samples += own_samples;
    }
    const double of_all = samples > 0 ? curable_sum / samples : 0;
    const auto worst = static_cast<std::uint32_t>(std::max_element(curable.begin(), curable.end()) - curable.begin());
    const double weight = std::max(of_all / thresholds.of_all, curable[worst] / thresholds.of_one);
    if (weight < 1) return std::nullopt;
    Fault fault{weight, metric(name), of_all, std::nullopt, {}};
    if (curable[worst] >= thresholds.of_one && curable[worst] >= 1.9 * of_all)
      fault = {weight, metric(worst, name), curable[worst], worst, {}};
    for (std::uint32_t client = 0; client < curable.size(); ++client) {
      if (client == worst || curable[client] >= thresholds.of_all) fault.sufferers.push_back(client);
    }
    return fault;
  }
  template <typename Need>
  static double most_needed(const Fault& fault, const Need& need_of) {
    double most = 0;
    for (const std::uint32_t client : fault.sufferers) most = std::max<double>(most, need_of(client));
    return most;
  }
  /// "12% of frames" or "18% of client 3's frames", and the part that advice can cure if that is much less.
  static std::string share_of(const Fault& fault, std::string_view things) {
    const std::string whose = fault.client ? fmt::format("client {}'s ", *fault.client) : "";
    const std::string part = fault.curable < 0.8 * fault.measured
                                 ? fmt::format(" (about {} without other causes)", rough_percent(fault.curable))
                                 : "";
    return fmt::format("{} of {}{}{}", rough_percent(fault.measured), whose, things, part);
  }

  /// The longest time that so many gaps between packets take. Packets leave on ticks, so gaps can be uneven.
  double span_ms(int gaps, double rate_hz) const {
    return std::ceil(gaps * scenario_.rates.tick_hz / rate_hz - 1e-6) * 1000 / scenario_.rates.tick_hz;
  }
  /// For the slowest stream of states that a client draws.
  double span_ms(int gaps) const {
    const Rates& rates = scenario_.rates;
    if (!(scenario_.authority == Authority::kClient)) return span_ms(gaps, rates.send_hz);
    const bool draws_snapshots = scenario_.schema.kinds.size() > 1 || scenario_.player_count() == 1;
    return std::max(span_ms(gaps, rates.input_hz), draws_snapshots ? span_ms(gaps, rates.send_hz) : 0);
  }
  double commands_in_a_batch() const { return std::ceil(scenario_.rates.tick_hz / scenario_.rates.input_hz - 1e-9); }
  /// Of the whole way by which the states that a client draws reach it.
  LinkQuality path_to(std::uint32_t viewer) {
    const LinkQuality& down = links_.of(viewer, Direction::kDown);
    return (scenario_.authority == Authority::kClient) ? links_.of_uplinks_but(viewer).followed_by(down) : down;
  }

  void inexact_state() {
    const double share = percent_caused_by("state");
    if (share < 10) return;
    const std::string symptom = rough_percent(share) + " of corrections came from ";
    const std::vector<JsonMember>& fields = result_["correction_fields"]["state"].members();
    const std::string& field =
        std::ranges::max_element(fields, {}, [](const JsonMember& member) { return member.value.number(); })->key;
    const Layout& layout = scenario_.schema.player().layout;
    if (((scenario_.prediction.omitted >> (layout.find(field) - layout.fields.data())) & 1U) != 0 ||
        scenario_.prediction.snap_state) {
      add({share, "omitted_field", symptom + "replaying without " + field, "correction_distance",
           advice().set("prediction.omit", Json::list())});
    } else {
      add({share, "rounded_state", symptom + "state that is rounded only on the wire", "correction_distance",
           advice().set("prediction.snap_state", true)});
    }
  }

  void overflowing_queue() {
    constexpr Nanos kLongestSensibleQueue = 2 * kSecond;
    const InputSettings& inputs = scenario_.inputs;
    const auto fault = fault_in("inputs_overflowed", {0.1, 1}, [&](std::uint32_t client, double overflowed) {
      const bool sends_too_fast = scenario_.group_of(client).clock_skew > (inputs.steering ? 0.08 : 0);
      if (sends_too_fast || overflowed < metric(client, "inputs_lost") / 2) return 0.0;
      // A stream delivers all that an outage held up, as a stall does.
      const bool floods = scenario_.longest_hold_ns > kLongestSensibleQueue ||
                          (scenario_.transport.is_stream() && connectivity_.packets_cut_off(client) > 0);
      return floods ? overflowed - connectivity_.ticks_cut_off(client) : overflowed;
    });
    if (!fault) return;
    const double held =
        to_seconds(std::min(scenario_.longest_hold_ns, kLongestSensibleQueue)) * scenario_.rates.tick_hz;
    // After a lost or late packet, two batches come at once.
    const double burst = std::ceil(held) + 2 * (commands_in_a_batch() - 1) + 2 * inputs.target_depth;
    const double deeper = std::min(4096.0, std::max(2.0 * inputs.queue_commands, burst));
    add({fault->weight, "queue_overflow", "A full queue on the host dropped " + share_of(*fault, "commands"),
         "inputs_lost", advice().raise("inputs.queue_commands", inputs.queue_commands, deeper), fault->client});
  }

  int most_redundancy() const {
    constexpr std::int64_t kMost = 16;
    const Transport& transport = scenario_.transport;
    if (transport.kind->above_limit != AboveLimit::kRefused) return kMost;
    const std::int64_t bytes = Protocol(scenario_).client_packet.largest_bytes;
    return static_cast<int>(std::min(kMost, scenario_.inputs.redundancy * transport.max_payload_bytes / bytes));
  }

  void lost_inputs() {
    // A stream loses nothing by chance.
    if (scenario_.transport.is_stream()) return;
    const int redundancy = scenario_.inputs.redundancy;
    const auto copies_for = [&](std::uint32_t client) {
      return links_.of(client, Direction::kUp).tries_to_outlast(0.001);
    };
    const auto fault = fault_in("inputs_lost", {0.2, 1}, [&](std::uint32_t client, double lost) {
      // More copies do nothing for an outage or a full queue.
      const double by_chance =
          lost - metric(client, "inputs_overflowed") - connectivity_.packets_cut_off(client, Direction::kUp);
      const double expected = 100 * links_.of(client, Direction::kUp).all_lost(redundancy);
      return copies_for(client) <= redundancy || expected < by_chance / 10 ? 0 : by_chance;
    });
    if (!fault) return;
    const double share = percent_caused_by("input");
    const bool explains_corrections = share >= 10 && !fault->client && fault->curable >= 0.8 * fault->measured;
    add({fault->weight, "lost_inputs",
         explains_corrections ? rough_percent(share) + " of corrections came from lost inputs"
                              : share_of(*fault, "commands") + " were lost",
         "inputs_lost",
         advice().raise("inputs.redundancy", redundancy,
                        std::min<double>(most_needed(*fault, copies_for), most_redundancy())),
         fault->client});
  }

  void made_up_inputs() {
    const double share = percent_caused_by("input");
    if (scenario_.inputs.on_starved == OnStarved::kWait || share < 20) return;
    const auto fault = fault_in("ticks_starved", {0.5, 2}, [&](std::uint32_t client, double starved) {
      return starved < 2 * metric(client, "inputs_lost") ? 0 : starved - connectivity_.ticks_cut_off(client);
    });
    if (!fault) return;
    const double spread_ms =
        most_needed(*fault, [&](std::uint32_t client) { return links_.of(client, Direction::kUp).spread_ms; });
    const int depth = scenario_.inputs.target_depth;
    const double deeper = depth + std::max(1.0, std::ceil(spread_ms / 1000 * scenario_.rates.tick_hz));
    if (deeper >= scenario_.inputs.queue_commands) return;
    add({fault->weight, "starved_queue",
         fmt::format("The host made up a command on {}, and {} of corrections came from inputs",
                     share_of(*fault, "ticks"), rough_percent(share)),
         "ticks_starved", advice().raise("inputs.target_depth", depth, deeper), fault->client});
  }

  /// The client for which a figure is greatest.
  template <typename Figure>
  std::uint32_t client_with_most(const Figure& figure_of) const {
    std::uint32_t most = 0;
    for (std::uint32_t client = 1; client < scenario_.player_count(); ++client) {
      if (figure_of(client) > figure_of(most)) most = client;
    }
    return most;
  }

  void late_queue() {
    const double usual_depth = scenario_.inputs.target_depth + commands_in_a_batch();
    const std::uint32_t worst =
        client_with_most([&](std::uint32_t client) { return metric(client, "queue_depth.p50"); });
    const bool of_all = metric("queue_depth.p50") >= usual_depth + 2;
    const Json& holder = of_all ? result_ : result_["clients"].items()[worst];
    const double depth = figure_in(holder, "queue_depth.p50");
    if (depth < usual_depth + (of_all ? 2 : 4)) return;
    add({depth - usual_depth, "late_queue",
         fmt::format("The host's queue{} stays {} commands deep, and input {:.0f} ms late",
                     of_all ? "" : fmt::format(" for client {}", worst), depth, figure_in(holder, "input_delay.p50")),
         "input_delay.p50", advice().set("inputs.steering", true), of_all ? std::nullopt : std::optional(worst)});
  }

  bool drifting_clock() {
    if (scenario_.interpolation.clock_gain > 0) return false;
    // Under client authority a viewer's lag also holds the other players' links and clocks.
    const auto is_skewed = [](const BotGroup& group) { return group.clock_skew != 0; };
    const bool any_skewed = std::ranges::any_of(scenario_.groups, is_skewed);
    const auto drift_ms = [&](std::uint32_t client) {
      const bool can_drift =
          (scenario_.authority == Authority::kClient) ? any_skewed : is_skewed(scenario_.group_of(client));
      return can_drift ? metric(client, "view_lag.max") - metric(client, "view_lag.min") : 0;
    };
    const double most_ms = drift_ms(client_with_most(drift_ms));
    if (most_ms < 100) return false;
    const bool falls_behind =
        std::ranges::any_of(scenario_.groups, [](const BotGroup& group) { return group.clock_skew < 0; });
    return add({most_ms / 10, "clock_drift",
                fmt::format("The moment drawn drifted by {:.0f} ms, as the clock offset is taken once", most_ms),
                falls_behind ? "view_lag.max" : "frames_unbuffered", advice().set("interpolation.clock_gain", 0.1)});
  }

  void thin_buffer() {
    // Nobody would play with more, and a link that needs it has outages in all but name.
    const double longest_sensible_ms = 1000 + span_ms(1);
    const InterpolationSettings& interpolation = scenario_.interpolation;
    const double delay_ms = to_millis(interpolation.delay_ns);
    const auto delay_for = [&](std::uint32_t client) {
      const LinkQuality path = path_to(client);
      // A relayed state also waits for the host's tick.
      return span_ms(path.tries_to_outlast(0.005)) + path.spread_ms +
             ((scenario_.authority == Authority::kClient) ? 1000 / scenario_.rates.tick_hz : 0);
    };
    const auto fault = fault_in("frames_unbuffered", {2, 5}, [&](std::uint32_t client, double unbuffered) {
      const bool stream_is_to_blame =
          scenario_.transport.is_stream() && path_to(client).loss > 0 && delay_ms + 1e-3 >= span_ms(1);
      const double enough_ms = delay_for(client);
      if (stream_is_to_blame || enough_ms <= delay_ms || enough_ms > longest_sensible_ms) return 0.0;
      if (metric(client, "snapshots_lost") - connectivity_.packets_cut_off(client, Direction::kDown) > 90) return 0.0;
      return unbuffered - connectivity_.frames_cut_off(client);
    });
    if (!fault) return;
    const double enough_ms = most_needed(*fault, delay_for);
    Advice longer = advice().raise_time("interpolation.delay", interpolation.delay_ns, enough_ms);
    double longest_ms = advised_millis(enough_ms);
    if (interpolation.adaptive) {
      const double most_ms = to_millis(interpolation.max_delay_ns);
      longest_ms = longest_ms > most_ms ? longest_ms + 100 : most_ms;
      longer.raise_time("interpolation.max_delay", interpolation.max_delay_ns, longest_ms);
    }
    // A ring that the scenario leaves to netplay grows by itself.
    const Json& ring = result_["scenario"]["interpolation"]["buffer_snapshots"];
    const double fastest_hz =
        std::max(scenario_.rates.send_hz, (scenario_.authority == Authority::kClient) ? scenario_.rates.input_hz : 0);
    if (ring.is_number())
      longer.raise("interpolation.buffer_snapshots", ring.number(), std::ceil(longest_ms / 1000 * fastest_hz) + 2);
    keep_shots_honest(longer, advised_millis(enough_ms) - delay_ms);
    add({fault->weight, "thin_buffer", share_of(*fault, "frames") + " had no later snapshot to blend toward",
         "frames_unbuffered", longer, fault->client});
  }

  /// A longer buffer makes every claim older, and the host must then rewind further.
  void keep_shots_honest(Advice& advice, double added_ms) const {
    if (!scenario_.lag_compensation.enabled || scenario_.lag_compensation.strict || metric("rewind_time.count") == 0)
      return;
    Fault everyone;
    for (std::uint32_t client = 0; client < scenario_.player_count(); ++client) {
      if (claim_age_ms(client) <= kLongestSensibleRewindMillis) everyone.sufferers.push_back(client);
    }
    allow_claims(advice, everyone, added_ms);
  }

  /// A command claims the moment of the last frame, which can be a whole frame old when the command is sampled.
  double claim_age_ms(std::uint32_t client) const {
    return metric(client, "view_lag.p99") + 1000 / scenario_.group_of(client).frame_rate_hz +
           metric(client, "input_delay.p99") + 2000 / scenario_.rates.tick_hz;
  }

  /// The lenient clamp adds the round trip. If no limit is too low, the claims that were clamped lay in the future.
  void allow_claims(Advice& advice, const Fault& fault, double added_ms) const {
    const LagCompensationSettings& compensation = scenario_.lag_compensation;
    const double age_ms = most_needed(fault, [&](std::uint32_t client) { return claim_age_ms(client) + added_ms; });
    const double rewind_ms = most_needed(
        fault, [&](std::uint32_t client) { return claim_age_ms(client) + added_ms - metric(client, "rtt.min"); });
    const bool raises_rewind = rewind_ms > to_millis(compensation.max_rewind_ns);
    advice.raise_time("lag_compensation.max_rewind", compensation.max_rewind_ns, rewind_ms)
        .raise_time("lag_compensation.history", compensation.history_ns,
                    std::max(age_ms, raises_rewind ? advised_millis(rewind_ms) : 0));
  }

  void slow_kind() {
    const double send_hz = scenario_.rates.send_hz;
    const double delay_ms = to_millis(scenario_.interpolation.delay_ns);
    int snapshots_spanned = 1;
    while (span_ms(snapshots_spanned + 1, send_hz) <= delay_ms + 1e-3) ++snapshots_spanned;
    for (const Kind& kind : scenario_.schema.kinds) {
      const double error_m = result_["entities"][kind.name]["remote_error"]["p95"].optional_number().value_or(0);
      if (error_m < 0.25 || !kind.position.exists()) continue;
      FieldMask position = kind.position.fields();
      const FieldSpec& field = kind.layout.fields[pop_field(position)].spec;
      const bool has_own_rate = field.send_rate_hz > 0;
      const double rate_hz = has_own_rate ? field.send_rate_hz : kind.send_rate_hz;
      if (rate_hz <= 0 || rate_hz * snapshots_spanned >= send_hz) continue;
      const std::string path = (kind.first_slot == 0 ? "player" : "entities." + kind.name) +
                               (has_own_rate ? ".fields." + field.name : "") + ".send_rate";
      add({error_m / 0.25, "slow_kind",
           fmt::format("Updates of {} are further apart than the buffer, so it is drawn {} m off at p95", kind.name,
                       significant(error_m, 2)),
           "remote_error.mean",
           advice().raise(path, rate_hz, std::min(send_hz, std::ceil(send_hz / snapshots_spanned)))});
    }
  }

  void fragments() {
    if (scenario_.snapshots.oversize != Oversize::kFragment || metric("snapshots_fragmented") < 10) return;
    const auto packet_loss = [&](std::uint32_t client) { return 100 * links_.of(client, Direction::kDown).loss; };
    const auto fault = fault_in("snapshots_lost", {1, 5}, [&](std::uint32_t client, double lost) {
      const double by_chance = lost - connectivity_.packets_cut_off(client, Direction::kDown);
      const bool shows = metric(client, "frames_unbuffered") > connectivity_.frames_cut_off(client);
      return !shows || packet_loss(client) == 0 || by_chance < 1.4 * packet_loss(client) ? 0 : by_chance;
    });
    if (!fault) return;
    add({fault->weight, "fragment_loss", share_of(*fault, "snapshots") + " were lost whole, as they go in fragments",
         "frames_unbuffered", advice().set("snapshots.oversize", "split"), fault->client});
  }

  /// In percent; 0 if there were too few hits to tell.
  double hits_missed() const { return metric("rewind_error.count") < 10 ? 0 : 100 - metric("hits_confirmed"); }

  void no_rewind() {
    if (hits_missed() < 10) return;
    add({hits_missed() / 2, "no_rewind", rough_percent(hits_missed()) + " of hits on screen missed on the host",
         "hits_confirmed", advice().set("lag_compensation.enabled", true)});
  }

  void clamped_rewind() {
    const auto fault = fault_in("rewinds_clamped", {10, 30}, [&](std::uint32_t client, double clamped) {
      const bool misses_alone = metric(client, "rewind_error.count") >= 10 && metric(client, "hits_confirmed") <= 80;
      const bool lies = scenario_.group_of(client).claim_offset_ns != 0;
      const bool harmful = hits_missed() >= 5 || misses_alone;
      return harmful && !lies && claim_age_ms(client) <= kLongestSensibleRewindMillis ? clamped : 0;
    });
    if (!fault) return;
    Advice further = advice().set("lag_compensation.clamp", "lenient");
    allow_claims(further, *fault, 0);
    add({2 * fault->weight, "clamped_rewind", share_of(*fault, "honest shots") + " had their time clamped",
         "hits_confirmed", further, fault->client});
  }

  void held_up_stream() {
    if (!scenario_.transport.is_stream()) return;
    int buffered = 0;
    while (buffered < 64 && span_ms(buffered + 1) <= to_millis(scenario_.interpolation.delay_ns) + 1e-3) ++buffered;
    if (buffered == 0) return;
    const auto fault = fault_in("frames_unbuffered", {1, 5}, [&](std::uint32_t client, double unbuffered) {
      const double by_chance = unbuffered - connectivity_.frames_cut_off(client);
      const LinkQuality path = path_to(client);
      // Datagrams help only if the buffer would ride out most of their losses.
      return path.loss == 0 || 100 * path.all_lost(buffered) > by_chance / 2 ? 0 : by_chance;
    });
    if (!fault) return;
    add({fault->weight, "held_up_stream",
         "Each lost segment holds up all that follows, leaving " + share_of(*fault, "frames") + " unbuffered",
         "frames_unbuffered",
         advice().set("transport.name", scenario_.transport.kind->websocket ? "webtransport" : "udp"), fault->client});
  }

  const Scenario& scenario_;
  const Measurements& measurements_;
  const Json& result_;
  Connectivity connectivity_;
  LinkQualities links_;
  std::vector<Finding> findings_;
};

}  // namespace

Json findings_of(const Scenario& scenario, const Measurements& measurements, const Json& result) {
  std::vector<Finding> findings = Adviser(scenario, measurements, result).findings();
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.weight > b.weight; });
  Json list = Json::list();
  for (std::size_t index = 0; index < std::min(findings.size(), kMostFindings); ++index) {
    const Finding& finding = findings[index];
    const std::string words = finding.advice.words();
    Json& entry =
        list.push(Json::object({{"kind", finding.kind},
                                {"text", finding.symptom + ": " + (words.empty() ? finding.last_resort : words)},
                                {"metric", finding.metric},
                                {"set", finding.advice.settings()}}));
    if (finding.client) entry.append("client", *finding.client);
  }
  return list;
}

}  // namespace netplay
