#include "harness/live/run_trace.h"

#include "harness/probe/probe_parser.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

/// Finds a key of the probe itself, or returns npos. The same name inside `fields` is the game's state, and not an id.
std::size_t find_outer_key(std::string_view probe, std::string_view key) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < probe.size(); ++at) {
    if (!is_in_string && depth == 1 && probe.substr(at).starts_with(key)) return at;
    if (probe[at] == '\\')
      ++at;
    else if (probe[at] == '"')
      is_in_string = !is_in_string;
    else if (!is_in_string && probe[at] == '{')
      ++depth;
    else if (!is_in_string && probe[at] == '}')
      --depth;
  }
  return std::string_view::npos;
}

}  // namespace

void RunTrace::add(Nanos now_ns, std::string text) {
  constexpr std::size_t kMaxBytes = 1024 * kMebibyte;
  used_bytes_ += text.size() + sizeof events_[0];
  if (used_bytes_ > kMaxBytes)
    throw InputError("the run's packets and probes take over 1 GiB; check a shorter --duration, or fewer --players");
  events_.emplace_back(now_ns, std::move(text));
}

void RunTrace::add_packet(Nanos now_ns, const std::string& sender, const std::string& receiver,
                          std::size_t payload_bytes) {
  if (now_ns >= measured_.until_ns) return;
  ++packet_count_;
  add(now_ns, fmt::format("{} sent a packet of {} B to {}", sender, payload_bytes, receiver));
}

std::string RunTrace::with_plain_ids(std::string probe) {
  constexpr std::size_t kMaxPlainLength = 3;
  for (const std::string_view key : {"\"player\":", "\"entity\":"}) {
    const std::size_t at = find_outer_key(probe, key);
    const std::size_t from = at == std::string::npos ? at : probe.find_first_not_of(' ', at + key.size());
    const std::size_t until = probe.find_first_of(",}", from);
    if (until == std::string::npos || until - from <= kMaxPlainLength) continue;
    const std::size_t number =
        id_numbers_.try_emplace(probe.substr(from, until - from), id_numbers_.size()).first->second;
    probe.replace(from, until - from, fmt::format("<id {}>", number));
  }
  return probe;
}

void RunTrace::add_output(Nanos now_ns, const std::string& program, std::size_t stream, std::string_view bytes) {
  if (now_ns >= measured_.until_ns) return;
  std::string& text = open_lines_[{program, stream}];
  text += bytes;
  const std::size_t whole_bytes = text.rfind('\n') + 1;
  for (const std::string_view line : split(std::string_view(text).substr(0, whole_bytes), '\n'))
    for_each_probe_text(line, [&](std::string_view probe) {
      // A logger may add text after the probe, as Chromium adds an address whose port differs between runs.
      probe = probe.substr(0, probe.rfind('}') + 1);
      add(now_ns, fmt::format("{} printed {}", program, with_plain_ids(std::string(probe))));
    });
  text.erase(0, whole_bytes);
}

std::optional<RunTrace::Difference> RunTrace::first_difference(RunTrace& second) {
  std::ranges::sort(events_);
  std::ranges::sort(second.events_);
  const auto [own, other] = std::ranges::mismatch(events_, second.events_);
  const Nanos time_ns =
      std::min(own == events_.end() ? kNever : own->first, other == second.events_.end() ? kNever : other->first);
  if (time_ns == kNever) return std::nullopt;
  const auto first_unmatched = [time_ns](auto at, auto end, auto others, auto others_end) {
    for (; at != end && at->first == time_ns; ++at) {
      others = std::lower_bound(others, others_end, *at);
      if (others == others_end || *others != *at) return at->second;
      ++others;
    }
    return std::string();
  };
  return Difference{time_ns - measured_.from_ns, first_unmatched(own, events_.end(), other, second.events_.end()),
                    first_unmatched(other, second.events_.end(), own, events_.end())};
}

}  // namespace netplay
