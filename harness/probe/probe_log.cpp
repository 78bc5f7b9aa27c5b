#include "harness/probe/probe_log.h"

namespace netplay {
namespace {

/// A longer step forward in time is accepted only after more probes confirm it.
constexpr Nanos kMaxTrustedStep = 60 * kSecond;

bool follows(Nanos time_ns, Nanos latest_ns) {
  return time_ns >= latest_ns - kMaxDisorder && time_ns <= latest_ns + kMaxTrustedStep;
}

void refuse_other_formats(std::string_view start, const std::string& name) {
  constexpr std::string_view kCapture = "a packet capture, which holds no probes; give what the programs printed";
  static constexpr auto kFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it from zcat and give - as its name"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
      {"\xfd\x37\x7a\x58\x5a", "compressed with xz; unpack it first"},
      {"BZh9", "compressed with bzip2; unpack it first"},
      {"PK\x03\x04", "a zip archive; unpack it first"},
      {"\xd4\xc3\xb2\xa1", kCapture},
      {"\xa1\xb2\xc3\xd4", kCapture},
      {"\x4d\x3c\xb2\xa1", kCapture},
      {"\xa1\xb2\x3c\x4d", kCapture},
      {"\n\r\r\n", kCapture},
  });
  for (const auto& [magic, what] : kFormats)
    if (start.starts_with(magic)) throw InputError("{}: is {}", name, what);
}

}  // namespace

void ProbeLog::feed(std::string_view bytes, Nanos arrived_ns) {
  if (!std::exchange(has_bytes_, true)) refuse_other_formats(bytes, name_);
  arrived_ns_ = arrived_ns;
  read_lines(decoder_.decode(bytes, false));
}

void ProbeLog::end() {
  read_lines(decoder_.decode("", true));
  drop_outliers();
  has_ended_ = true;
  refuse_if_too_damaged(1);
}

void ProbeLog::read_lines(std::string_view text) {
  const std::function<void(std::string_view)> read_probe = [this](std::string_view json) {
    try {
      if (std::optional<Probe> probe = parser_.parse(json)) enqueue_or_hold_as_outlier(std::move(*probe));
    } catch (const DamagedProbe& damage) {
      count_damaged(line_number_, damage.what());
    }
  };
  while (!text.empty()) {
    const std::size_t end = text.find('\n');
    try {
      for_each_probe_text(text.substr(0, end), read_probe);
    } catch (const InputError& error) {
      throw InputError("{}: line {}: {}", name_, line_number_, error.what());
    }
    if (end == std::string_view::npos) return;
    ++line_number_;
    text.remove_prefix(end + 1);
  }
}

void ProbeLog::enqueue_or_hold_as_outlier(Probe&& probe) {
  probe.line_number = line_number_;
  probe.arrived_ns = arrived_ns_;
  if (jump_ && !follows(probe.time_ns, times_.until_ns) && follows(probe.time_ns, jump_->latest_ns)) {
    drop_as_outlier(probes_.back(), jump_->latest_ns);
    probes_.pop_back();
    --probe_count_;
    times_.until_ns = jump_->latest_ns;
    clock_offset_ns_ = std::exchange(jump_, {})->clock_offset_ns;
  }
  if (probe_count_ == 0 || follows(probe.time_ns, times_.until_ns)) {
    drop_outliers();
    enqueue(std::move(probe));
    return;
  }
  if (!outliers_.empty() && !follows(probe.time_ns, outliers_.back().time_ns)) drop_outliers();
  outliers_.push_back(std::move(probe));
  // A confirmed step back is a fatal error, so it needs more probes to confirm it than a step forward does.
  constexpr std::size_t kMaxOutliersBehind = 1000;
  const std::size_t max_outliers = outliers_[0].time_ns < times_.until_ns ? kMaxOutliersBehind : kProbesToKnowClock;
  if (outliers_.size() > (has_enough_probes_to_trust_time() ? max_outliers : probe_count_)) accept_outliers();
}

void ProbeLog::enqueue(Probe&& probe) {
  if (probe_count_++ == 0) times_ = {probe.time_ns, probe.time_ns};
  jump_.reset();
  if (probe.time_ns > times_.until_ns + kMaxDisorder) jump_ = {times_.until_ns, clock_offset_ns_};
  times_.until_ns = std::max(times_.until_ns, probe.time_ns);
  clock_offset_ns_ = std::min(clock_offset_ns_.value_or(kNever), probe.arrived_ns - probe.time_ns);
  greatest_offset_ns_ = std::max(greatest_offset_ns_, probe.arrived_ns - probe.time_ns);
  probes_.push_back(std::move(probe));
}

void ProbeLog::accept_outliers() {
  const Probe& first = outliers_.front();
  if (!has_enough_probes_to_trust_time()) {
    for (const Probe& probe : std::exchange(probes_, {})) drop_as_outlier(probe, first.time_ns);
    probe_count_ = 0;
    clock_offset_ns_.reset();
  } else if (first.time_ns < times_.until_ns) {
    throw InputError(
        "t has gone back by {:.3f} s since line {}; a log must be in order of time, so give each "
        "program's log separately",
        to_seconds(times_.until_ns - first.time_ns), first.line_number);
  }
  for (Probe& probe : std::exchange(outliers_, {})) enqueue(std::move(probe));
}

void ProbeLog::drop_outliers() {
  for (const Probe& probe : outliers_) drop_as_outlier(probe, times_.until_ns);
  outliers_.clear();
}

void ProbeLog::drop_as_outlier(const Probe& probe, Nanos usual_ns) {
  count_damaged(probe.line_number,
                fmt::format("t is {:.3f}, and the probes around it have {:.3f}; a log must be in order of time",
                            to_seconds(probe.time_ns), to_seconds(usual_ns)));
}

void ProbeLog::count_damaged(std::uint64_t line_number, const std::string& reason) {
  if (damaged_count_++ > 0 && line_number >= first_damaged_line_) return;
  first_damaged_line_ = line_number;
  first_damage_ = reason;
}

// A program that crashes may leave half a line, so one damaged probe is allowed however short the log is.
void ProbeLog::refuse_if_too_damaged(double fraction_read) const {
  constexpr double kMaxDamagedFraction = constant("max_damaged_probes") / 100;
  const double expected_count = as_number(probe_count_ + damaged_count_) / fraction_read;
  if (as_number(damaged_count_) <= std::max(probe_count_ > 0 ? 1.0 : 0.0, kMaxDamagedFraction * expected_count)) return;
  throw InputError("{}: line {}: {}\n{} of its {} probes are damaged, and the limit is 1%", name_, first_damaged_line_,
                   first_damage_, damaged_count_, probe_count_ + damaged_count_);
}

std::string ProbeLog::damage_text() const {
  if (damaged_count_ == 0) return "";
  return fmt::format("{} has damaged probes, which are left out ({} of {}). The first is on line {}: {}", name_,
                     damaged_count_, probe_count_ + damaged_count_, first_damaged_line_, first_damage_);
}

}  // namespace netplay
