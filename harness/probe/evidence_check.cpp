#include "harness/probe/evidence_check.h"

namespace netplay {
namespace {

constexpr std::array kClientStreams{Gap::kPredictions, Gap::kDraws, Gap::kApplications, Gap::kReconciliations};

struct GapWords {
  FindingKind kind;
  const char* metric;
  /// Whether an outage or a stall of the client's link can cause this gap in a correct game.
  bool is_explained_by_link;
  const char* text;
};

/// In the order of `Gap`.
constexpr auto kGapWords = std::to_array<GapWords>({
    {"silent_server", "inputs_lost", false, "The server printed no probe {when}, while {client} was playing"},
    {"silent_client", "view_lag", false, "There is no probe from {client} {when}"},
    {"silent_client", "up_silence.max", true, "No packet from {client} reached the server {when}"},
    {"unserved_client", "down_silence.max", true, "No packet from the server reached {client} {when}{detail}"},
    {"unserved_client", "down_bandwidth.mean", true,
     "The server sent {client} under a tenth of the bytes that it sent another client, {when}"},
    {"stopped_predicting", "prediction_error", true, "There is no new `predict` probe from {client} {when}"},
    {"stopped_drawing", "remote_error", false, "There is no `draw` probe from {client} {when}"},
    {"commands_not_applied", "inputs_lost", true, "The server applied none of the commands of {client} {when}"},
    {"stopped_reconciling", "correction_distance", true, "There is no `correct` probe from {client} {when}"},
    {"ghost_entity", "remote_error", true,
     "The entity {detail} is drawn by {client} {when}, and the server has no `state` of it at the time shown"},
    {"undrawn_entity", "remote_error", true,
     "The entity {detail} is not drawn by {client} {when}, although it seems to be in range"},
    {"misplaced_at_rest", "remote_error", true,
     "The entity {detail} is at rest, and is drawn over 10 cm from its place by {client} {when}"},
});

/// If the windows do not overlap, the result ends before it begins.
Window window_intersection(Window a, Window b) {
  return {std::max(a.from_ns, b.from_ns), std::min(a.until_ns, b.until_ns)};
}

Nanos overlap_ns(Window a, Window b) {
  const Window overlap = window_intersection(a, b);
  return std::max<Nanos>(overlap.until_ns - overlap.from_ns, 0);
}

}  // namespace

EvidenceCheck::EvidenceCheck(const Scenario& scenario) : scenario_(scenario), measured_(scenario.measured) {
  for (const Gap gap : {Gap::kClientProbes, Gap::kPacketsUp, Gap::kPacketsDown, Gap::kBytesDown}) require(gap);
}

EvidenceCheck::Client& EvidenceCheck::client_at(std::uint32_t client) {
  if (client >= clients_.size()) clients_.resize(client + 1);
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

Nanos EvidenceCheck::planned_outage_ns(std::uint32_t client, Window window) const {
  if (!scenario_.has(kHasPackets)) return 0;
  Nanos longest_ns = 0;
  for (const Direction direction : kDirections) {
    const LinkPlan& plan = *scenario_.players[client].link[direction];
    Nanos outage_ns = 0;
    for (const Window& stall : plan.stalls) outage_ns += overlap_ns(stall, window);
    for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
      const Nanos until_ns = phase + 1 < plan.phases.size() ? plan.phases[phase + 1].from_ns : kNever;
      if (plan.phases[phase].outage) outage_ns += overlap_ns({plan.phases[phase].from_ns, until_ns}, window);
    }
    longest_ns = std::max(longest_ns, outage_ns);
  }
  return scenario_.transport.kind->is_tcp() ? 2 * longest_ns : longest_ns;
}

Nanos EvidenceCheck::present_ns(std::uint32_t client, Window window) const {
  Nanos length_ns = window.until_ns - window.from_ns;
  if (client >= clients_.size()) return length_ns;
  for (const Window& absence : clients_[client].absences) length_ns -= overlap_ns(absence, window);
  return length_ns;
}

Nanos EvidenceCheck::length_without_absences_and_outages_ns(std::uint32_t client, Gap gap, Window window) const {
  const bool is_explained_by_link = kGapWords[static_cast<std::size_t>(gap)].is_explained_by_link;
  return present_ns(client, window) - (is_explained_by_link ? planned_outage_ns(client, window) : 0);
}

void EvidenceCheck::add_gap(std::uint32_t client, Gap gap, Window window, std::string_view detail) {
  window = window_intersection(window, measured_);
  LongestGap& longest = client_at(client).longest[static_cast<std::size_t>(gap)];
  const Nanos length_ns = length_without_absences_and_outages_ns(client, gap, window);
  if (length_ns > longest.unexplained_ns) longest = {window, length_ns, std::string(detail)};
}

// Pauses in applied commands and reconciliations are ignored: the link can cause them, and the metrics show them.
void EvidenceCheck::add_pause(std::uint32_t client, Gap stream, Window window) {
  window = window_intersection(window, measured_);
  const Nanos length_ns = length_without_absences_and_outages_ns(client, stream, window);
  if (length_ns <= kMinPause || stream == Gap::kApplications || stream == Gap::kReconciliations) return;
  LongestGap& pauses = clients_[client].pauses[static_cast<std::size_t>(stream)];
  pauses.window = {pauses.pause_count++ == 0 ? window.from_ns : pauses.window.from_ns, window.until_ns};
  pauses.unexplained_ns += length_ns;
}

void EvidenceCheck::add_up_pauses(Client& client) const {
  const auto is_required = [&](Gap stream) { return is_required_[static_cast<std::size_t>(stream)]; };
  // Only these two are printed in every frame or tick.
  if (!is_required(Gap::kPredictions) && !is_required(Gap::kDraws)) return;
  for (const Gap stream : {Gap::kClientProbes, Gap::kPredictions, Gap::kDraws}) {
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
  return is_required_[gap] && client.longest[gap].unexplained_ns > limit_ns;
}

bool EvidenceCheck::has_gap(std::uint32_t client, std::initializer_list<Gap> any_of) const {
  const auto is_found = [&](Gap gap) { return has_reportable_gap(clients_[client], static_cast<std::size_t>(gap)); };
  return client < clients_.size() && std::ranges::any_of(any_of, is_found);
}

std::optional<Window> EvidenceCheck::server_silence_in(Window window) const {
  for (const Window& silence : server_silences_)
    if (2 * overlap_ns(silence, window) > window.until_ns - window.from_ns) return window_intersection(silence, window);
  return std::nullopt;
}

auto EvidenceCheck::found_gaps(const std::function<bool(std::uint32_t)>& is_client) const
    -> std::array<std::vector<ClientGap>, kGapCount> {
  std::array<std::vector<ClientGap>, kGapCount> found;
  for (std::uint32_t client = 0; client < clients_.size(); ++client) {
    for (std::size_t kind = 0; kind < kGapCount; ++kind) {
      if (!has_reportable_gap(clients_[client], kind) || !is_client(client)) continue;
      LongestGap gap = clients_[client].longest[kind];
      // A server that prints only `apply` is silent whenever no command reaches it.
      const bool may_be_the_server = is_required_[static_cast<std::size_t>(Gap::kEntityStates)] &&
                                     (Gap(kind) == Gap::kApplications || Gap(kind) == Gap::kEntityStates);
      const std::optional<Window> silence = may_be_the_server ? server_silence_in(gap.window) : std::nullopt;
      gap.window = silence.value_or(gap.window);
      std::vector<ClientGap>& list = found[silence ? static_cast<std::size_t>(Gap::kServerProbes) : kind];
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
    std::vector<std::string> others;
    for (const auto& [other, unused] : found[kind])
      if (other != client) others.push_back(name_of_client(other));
    findings.push_back(
        {words.kind.name(),
         fmt::format("{}{}. {}",
                     fmt::format(fmt::runtime(words.text), fmt::arg("client", name_of_client(client)),
                                 fmt::arg("when", when), fmt::arg("detail", gap.detail)),
                     others.empty() ? "" : ". The same is true for " + join_first(others, 5), words.kind.info().advice),
         words.metric, Json::object(), measurements.clients[client].id});
  }
  return findings;
}

}  // namespace netplay
