#include "harness/probe/evidence_check.h"

#include "netem/link/link_analysis.h"

namespace netplay {
namespace {

constexpr std::array kClientStreams{Gap::kPredictions, Gap::kDraws, Gap::kTicks, Gap::kApplications,
                                    Gap::kReconciliations};

struct GapWords {
  FindingKind kind;
  const char* metric;
  /// Whether an outage or a stall of the client's link can cause this gap in a correct game.
  bool is_explained_by_link;
  const char* text;
  const char* advice = nullptr;  ///< Null for the advice of the kind.
};

/// In the order of `Gap`.
constexpr auto kGapWords = std::to_array<GapWords>({
    {"silent_server", "inputs_lost", false, "The server printed no probe {when}, while {client} was playing"},
    {"silent_client", "view_lag", false, "There is no probe from {client} {when}"},
    {"silent_client", "up_silence.max", true, "No packet from {client} reached {server} {when}"},
    {"unserved_client", "down_silence.max", true, "No packet from {detail} reached {client} {when}"},
    {"unserved_client", "down_silence.max", true,
     "No packet reached {client} {when}, because {detail} sent to its old address",
     "Know a player by a token, and send to the address of its newest packet. Or let it time out and connect again"},
    {"unserved_client", "down_bandwidth.mean", true,
     "The server sent {client} under a tenth of the bytes that it sent another client, {when}"},
    {"unserved_client", "down_bandwidth.mean", true, "The server sent {client} under 60% of its usual data {when}",
     "That may be only acknowledgements or keep-alives. Check that a player's snapshots resume after a timeout, and "
     "go to the address of its newest packet"},
    {"stopped_predicting", "prediction_error", true, "There is no new `predict` probe from {client} {when}"},
    {"stopped_drawing", "remote_error", false, "There is no `draw` probe from {client} {when}"},
    {"stopped_ticking", "game_speed", true, "There is no new `tick` probe from {client} {when}"},
    {"commands_not_applied", "inputs_lost", true, "The server applied none of the commands of {client} {when}"},
    {"stopped_reconciling", "correction_distance", true, "There is no `correct` probe from {client} {when}"},
    {"ghost_entity", "remote_error", true,
     "The entity {detail} is drawn by {client} {when}, and the server has no `state` of it at the time shown"},
    {"undrawn_entity", "remote_error", true,
     "The entity {detail} is not drawn by {client} {when}, although it seems to be in range"},
    {"misplaced_at_rest", "remote_error", true,
     "The entity {detail} is at rest, and is drawn over 10 cm from its place by {client} {when}"},
    {"stale_entity", "frames_frozen", true,
     "The entity {detail} moves on the server, and is drawn in one place by {client} {when}"},
    {"stale_entity", "remote_error", true, "The entity {detail} is drawn far from its true path by {client} {when}"},
});

/// How long a rule of the scenario lets any one recovery take, or 0 if it has no such rule.
Nanos allowed_recovery_ns(const Scenario& scenario) {
  for (const Rule& rule : scenario.rules)
    if (rule.measure.name().ends_with("recovery_time.max") && is_upper_limit(rule.op))
      return from_seconds(std::clamp(rule.limit / 1000, 0.0, to_seconds(scenario.measured.until_ns)));
  return 0;
}

/// When the player's link lets nothing through. With `with_recovery`, each window includes the time that the player may
/// then take to recover. Over TCP that is at least as long again, because TCP backs off before it resends.
Windows interruptions_of_player(const Scenario& scenario, const PlayerPlan& player, bool with_recovery) {
  Windows windows = concatenated(interruptions_of(*player.link.down), interruptions_of(*player.link.up));
  if (!with_recovery) return windows;
  for (const Nanos rebind_ns : player.link.down->rebinds_ns) windows.push_back({rebind_ns, rebind_ns});
  for (Window& window : windows) {
    const Nanos backoff_ns = scenario.has(kHasConnections) ? length_of(window) : 0;
    window.until_ns = std::min(kNever, window.until_ns + std::max(backoff_ns, allowed_recovery_ns(scenario)));
  }
  return windows;
}

Windows times_cut_off(const Scenario& scenario, const PlayerPlan& player, bool with_recovery) {
  Windows windows = concatenated(scenario.host_hitches, interruptions_of_player(scenario, player, with_recovery));
  for (const PlayerPlan& peer :
       std::span(scenario.players).first(scenario.has(kPeerToPeer) ? scenario.player_count() : 0))
    windows = concatenated(concatenated(windows, peer.hitches), interruptions_of_player(scenario, peer, with_recovery));
  return merged(windows);
}

Windows times_between(const Windows& stays) {
  Windows between{{-kNever, kNever}};
  for (const Window& stay : stays) {
    between.back().until_ns = stay.from_ns;
    between.push_back({stay.until_ns, kNever});
  }
  return between;
}

}  // namespace

EvidenceCheck::EvidenceCheck(const Scenario& scenario) : scenario_(scenario), measured_(scenario.measured) {
  for (const Gap gap : {Gap::kClientProbes, Gap::kPacketsUp, Gap::kPacketsDown, Gap::kPacketsToNewAddress,
                        Gap::kBytesDown, Gap::kUsualData})
    require(gap);
  if (!scenario.is_live()) return;
  for (const PlayerPlan& player : scenario.players) {
    Client& client = clients_.emplace_back();
    client.not_running = times_between(player.stays);
    client.hitches = player.hitches;
    client.cut_off = times_cut_off(scenario, player, false);
    client.cut_off_or_recovering = times_cut_off(scenario, player, true);
  }
}

EvidenceCheck::Client& EvidenceCheck::client_at(std::uint32_t client) {
  // In a live run, a further client is a listen server's own player.
  while (client >= clients_.size())
    clients_.emplace_back().hitches = scenario_.is_live() ? scenario_.host_hitches : Windows();
  return clients_[client];
}

void EvidenceCheck::begin_presence(Client& client, Nanos now_ns) {
  client.is_present = true;
  client.last_ns.fill(now_ns);
  if (!client.absences.empty()) client.absences.back().until_ns = now_ns;
}

void EvidenceCheck::expect(std::uint32_t client, Nanos now_ns) {
  Client& expected = client_at(client);
  if (!expected.is_present && expected.absences.empty()) begin_presence(expected, now_ns);
}

void EvidenceCheck::on_client_probe(std::uint32_t client, Nanos now_ns) {
  Client& heard = client_at(client);
  allow_for_late_join(client, now_ns);
  if (!heard.is_present) {
    // A client may keep printing briefly after its `leave` probe. That does not mean that it has rejoined.
    if (!heard.absences.empty() && now_ns < heard.absences.back().from_ns + kMaxGapLimit) return;
    begin_presence(heard, now_ns);
  }
  if (now_ns > heard.last(Gap::kClientProbes) + kMaxGapLimit) end_streams(client, now_ns);
  end_gap(client, Gap::kClientProbes, now_ns);
}

// A client's total silence is reported once, and not again as a gap in each of its streams.
void EvidenceCheck::end_streams(std::uint32_t client, Nanos now_ns) {
  Client& silent = clients_[client];
  const Nanos heard_ns = silent.last(Gap::kClientProbes);
  const Nanos until_ns = now_ns > heard_ns + kMinGapLimit ? heard_ns : now_ns;
  for (const Gap stream : kClientStreams) on_stream_event(client, stream, until_ns);
  for (const Gap stream : kClientStreams) silent.last(stream) = now_ns;
}

void EvidenceCheck::on_stream_event(std::uint32_t client, Gap stream, Nanos now_ns) {
  Client& renewed = client_at(client);
  if (!renewed.is_present) return;
  // Likewise, a gap in predictions is not reported again as commands that the server did not apply.
  if (stream == Gap::kPredictions && now_ns > renewed.last(stream) + kMaxGapLimit) {
    end_gap(client, Gap::kApplications, renewed.last(stream));
    renewed.last(Gap::kApplications) = now_ns;
  }
  end_gap(client, stream, now_ns);
}

void EvidenceCheck::end_gap(std::uint32_t client, Gap stream, Nanos until_ns) {
  Nanos& last_ns = clients_[client].last(stream);
  if (until_ns > last_ns + kMinGapLimit) add_gap(client, stream, {last_ns, until_ns});
  if (until_ns > last_ns + kMinPause) add_pause(client, stream, {last_ns, until_ns});
  last_ns = std::max(last_ns, until_ns);
}

void EvidenceCheck::on_server_probe(Nanos now_ns) {
  constexpr std::size_t kMaxSilences = 10'000;
  const Nanos last_ns = server_heard_ns_.value_or(measured_.from_ns);
  if (now_ns > last_ns + kMinGapLimit && server_silences_.size() < kMaxSilences)
    server_silences_.push_back({last_ns, now_ns});
  server_heard_ns_ = std::max(last_ns, now_ns);
}

void EvidenceCheck::leave(std::uint32_t client, Nanos now_ns) {
  Client& leaver = client_at(client);
  if (leaver.is_present) {
    end_streams(client, now_ns);
    end_gap(client, Gap::kClientProbes, now_ns);
  }
  if (std::exchange(leaver.is_present, false) || leaver.absences.empty()) leaver.absences.push_back({now_ns, kNever});
}

void EvidenceCheck::allow_for_late_join(std::uint32_t client, Nanos now_ns) {
  if (!scenario_.is_live() || client >= scenario_.player_count()) return;
  const Window* stay = window_at(scenario_.players[client].stays, now_ns);
  if (stay != nullptr && std::exchange(clients_[client].newest_join_ns, stay->from_ns) != stay->from_ns)
    clients_[client].hitches.push_back({stay->from_ns, now_ns + measured_.from_ns});
}

Nanos EvidenceCheck::present_ns(std::uint32_t client, Window window) const {
  if (client >= clients_.size()) return length_of(window);
  return length_of(window) - covered_ns(concatenated(clients_[client].absences, clients_[client].not_running), window);
}

bool EvidenceCheck::is_disturbed(std::uint32_t client, Window window) {
  const Client& asked = client_at(client);
  const auto touches = [&](const Window& other) {
    return other.from_ns <= window.until_ns && other.until_ns > window.from_ns;
  };
  return std::ranges::any_of(asked.cut_off_or_recovering, touches) || std::ranges::any_of(asked.hitches, touches) ||
         std::ranges::any_of(asked.not_running, touches) || std::ranges::any_of(asked.absences, touches);
}

Nanos EvidenceCheck::unexplained_ns(std::uint32_t client, Gap gap, Window window) const {
  const Client& silent = clients_[client];
  Windows explained = concatenated(concatenated(silent.absences, silent.not_running), silent.hitches);
  // The time for a recovery is no excuse if none came.
  const bool has_ended = window.until_ns + kMinPause < measured_.until_ns;
  // A client must keep running when it is cut off. It may stop later, when it has timed out and waits to reconnect.
  for (const Window& cut : has_ended ? silent.cut_off_or_recovering : silent.cut_off)
    if (kGapWords[static_cast<std::size_t>(gap)].is_explained_by_link || has_only_ticks() ||
        window.from_ns >= cut.from_ns + kMinGapLimit)
      explained.push_back(cut);
  return length_of(window) - covered_ns(explained, window);
}

void EvidenceCheck::add_gap(std::uint32_t client, Gap gap, Window window, std::string_view detail) {
  window = overlap_of(window, measured_);
  window.from_ns = first_time_outside(client_at(client).not_running, window.from_ns);
  LongestGap& longest = client_at(client).longest[static_cast<std::size_t>(gap)];
  const Nanos length_ns = unexplained_ns(client, gap, window);
  if (length_ns > longest.unexplained_ns) longest = {window, length_ns, std::string(detail)};
}

// Pauses in applied commands and reconciliations are ignored: the link can cause them, and the metrics show them.
void EvidenceCheck::add_pause(std::uint32_t client, Gap stream, Window window) {
  window = overlap_of(window, measured_);
  const Nanos length_ns = unexplained_ns(client, stream, window);
  if (length_ns <= kMinPause || stream > Gap::kTicks) return;
  LongestGap& pauses = clients_[client].pauses[static_cast<std::size_t>(stream)];
  pauses.window = {pauses.pause_count++ == 0 ? window.from_ns : pauses.window.from_ns, window.until_ns};
  pauses.unexplained_ns += length_ns;
}

void EvidenceCheck::add_up_pauses(Client& client) const {
  // Only these three are printed in every frame or tick.
  if (!is_required(Gap::kPredictions) && !is_required(Gap::kDraws) && !is_required(Gap::kTicks)) return;
  for (const Gap stream : {Gap::kClientProbes, Gap::kPredictions, Gap::kDraws, Gap::kTicks}) {
    const auto index = static_cast<std::size_t>(stream);
    const LongestGap& pauses = client.pauses[index];
    const Nanos limit_ns = std::max(kMaxGapLimit, (measured_.until_ns - measured_.from_ns) / 10);
    if (pauses.unexplained_ns <= limit_ns || has_reportable_gap(client, index)) continue;
    client.longest[index] = pauses;
    // A pause in all probes is a pause in each type too.
    if (stream == Gap::kClientProbes) return;
  }
}

void EvidenceCheck::close(Nanos end_ns) {
  measured_.until_ns = std::min(measured_.until_ns, end_ns);
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    leave(client, measured_.until_ns);
    add_up_pauses(clients_[client]);
  }
  if (server_heard_ns_) on_server_probe(measured_.until_ns);
}

bool EvidenceCheck::has_reportable_gap(const Client& client, std::size_t gap) const {
  const Nanos limit_ns = std::clamp((measured_.until_ns - measured_.from_ns) / 2, kMinGapLimit, kMaxGapLimit);
  return is_required_[gap] && !client.is_waived[gap] && client.longest[gap].unexplained_ns > limit_ns;
}

bool EvidenceCheck::has_gap(std::uint32_t client, std::initializer_list<Gap> any_of) const {
  const auto is_found = [&](Gap gap) { return has_reportable_gap(clients_[client], static_cast<std::size_t>(gap)); };
  return client < clients_.size() && std::ranges::any_of(any_of, is_found);
}

std::optional<Window> EvidenceCheck::server_silence_in(Window window) const {
  for (const Window& silence : server_silences_)
    if (2 * length_of(overlap_of(silence, window)) > window.until_ns - window.from_ns)
      return overlap_of(silence, window);
  return std::nullopt;
}

// A client that gets no packets draws what it last knew, which says nothing new.
bool EvidenceCheck::follows_from_another(std::uint32_t client, Gap gap) const {
  if (gap == Gap::kEntityStates && has_gap(client, {Gap::kEntityMoves})) return true;
  return (gap == Gap::kEntityStates || gap >= Gap::kEntityMoves) &&
         has_gap(client, {Gap::kPacketsDown, Gap::kPacketsToNewAddress, Gap::kUsualData});
}

auto EvidenceCheck::found_gaps(const std::function<bool(std::uint32_t)>& is_client) const
    -> std::array<std::vector<ClientGap>, kGapCount> {
  std::array<std::vector<ClientGap>, kGapCount> found;
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    for (std::size_t kind = 0; kind < kGapCount; ++kind) {
      if (!has_reportable_gap(clients_[client], kind) || !is_client(client) || follows_from_another(client, Gap(kind)))
        continue;
      LongestGap gap = clients_[client].longest[kind];
      // A server that prints only `apply` is silent whenever no command reaches it.
      const bool may_be_the_server =
          is_required(Gap::kEntityStates) && (Gap(kind) == Gap::kApplications || Gap(kind) == Gap::kEntityStates);
      const std::optional<Window> silence = may_be_the_server ? server_silence_in(gap.window) : std::nullopt;
      gap.window = silence.value_or(gap.window);
      const Gap shown = Gap(kind) == Gap::kClientProbes && has_only_ticks() ? Gap::kTicks : Gap(kind);
      std::vector<ClientGap>& list = found[static_cast<std::size_t>(silence ? Gap::kServerProbes : shown)];
      if (list.empty() || list.back().first != client) list.emplace_back(client, gap);
    }
  }
  return found;
}

std::vector<Finding> EvidenceCheck::findings(const Measurements& measurements,
                                             const std::function<std::string(std::uint32_t)>& name_of_client) const {
  const auto found = found_gaps([&](std::uint32_t client) { return !name_of_client(client).empty(); });
  std::vector<Finding> findings;
  for (std::size_t kind = 0; kind < kGapCount; ++kind) {
    const GapWords& words = kGapWords[kind];
    if (found[kind].empty() || std::ranges::count(findings, words.kind.name(), &Finding::kind) > 0) continue;
    const auto& [client, gap] =
        *std::ranges::max_element(found[kind], {}, [](const ClientGap& each) { return each.second.unexplained_ns; });
    std::string when = fmt::format("from {:.1f} s to {:.1f} s", to_seconds(gap.window.from_ns - measured_.from_ns),
                                   to_seconds(gap.window.until_ns - measured_.from_ns));
    if (gap.pause_count > 0)
      when = fmt::format("in {} pauses {}, which add up to {:.1f} s", gap.pause_count, when,
                         to_seconds(gap.unexplained_ns));
    const std::string event =
        scenario_.is_live() ? scenario_.describe_event(client, gap.window.from_ns, kMaxGapLimit) : "";
    std::vector<std::string> others;
    for (const auto& [other, unused] : found[kind])
      if (other != client) others.push_back(name_of_client(other));
    findings.push_back({words.kind.name(),
                        fmt::format("{}{}{}. {}",
                                    fmt::format(fmt::runtime(words.text), fmt::arg("client", name_of_client(client)),
                                                fmt::arg("when", when), fmt::arg("detail", gap.detail),
                                                fmt::arg("server", scenario_.has(kPeerToPeer) ? "one of the other peers"
                                                                                              : "the server")),
                                    event.empty() ? "" : ". That began " + event,
                                    others.empty() ? "" : ". The same is true for " + join_first(others, 5),
                                    words.advice != nullptr ? words.advice : words.kind.info().advice),
                        words.metric, Json::object(), measurements.clients[client].id});
  }
  return findings;
}

}  // namespace netplay
