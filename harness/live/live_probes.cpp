#include "harness/live/live_probes.h"

#include "netem/base/sorted.h"
#include "netem/os/files.h"
#include "netem/os/program_clock.h"

namespace netplay {
namespace {

/// Probes are merged in time order. This is how long the merge waits for a program that has not flushed its output.
constexpr Nanos kMaxWaitForOutput = 15 * kSecond;
constexpr std::size_t kMaxUnreadBytes = 256 * kMebibyte;

std::deque<ProbeLog> logs_of_programs(std::uint32_t client_count, const LiveGame& game) {
  std::deque<ProbeLog> logs;
  for (const char* extension : {".log", ".err"}) logs.emplace_back(std::string("server") + extension);
  // A server that netplay does not start prints nothing here, so nothing must wait for it.
  if (!game.server)
    for (ProbeLog& log : logs) log.end();
  for (std::uint32_t client = 0; client < client_count; ++client)
    for (const char* extension : {".log", ".err"})
      logs.emplace_back(fmt::format("{}-{}{}", game.has_peers ? "peer" : "client", client, extension), client);
  return logs;
}

}  // namespace

LiveProbes::LiveProbes(Recorder& of_links, const LiveGame& game, JournalOptions journal)
    : game_(game),
      links_journal_(of_links.journal),
      folder_(game.folder_for_logs ? game.folder_for_logs(of_links.scenario, of_links.seed) : nullptr),
      recorder_(of_links.scenario, of_links.seed, with_saved_trace(std::move(journal))),
      logs_(logs_of_programs(of_links.scenario.player_count(), game)),
      events_(recorder_, logs_) {
  for (std::size_t log = game.server ? 0 : 2; folder_ && log < logs_.size(); log += 2)
    folder_->append(logs_[log].name(), "");
  if (folder_)
    trace_.emplace(of_links.scenario, [this](std::string_view text) {
      use_folder([&] { folder_->append(LogFolder::kTraceName, text); });
    });
  reader_ = std::thread([this] { run_reader(); });
}

JournalOptions LiveProbes::with_saved_trace(JournalOptions journal) {
  if (!folder_) return journal;
  journal.on_second = [this, also = std::move(journal.on_second)](const Moment& second) {
    trace_->write(second);
    if (also) also(second);
  };
  return journal;
}

void LiveProbes::queue_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes,
                              Nanos now_ns) {
  open_batch_.bytes += bytes.size();
  open_batch_.outputs.push_back(
      {2 * program + (stream == SupervisedProgram::Stream::kError ? 1 : 0), now_ns, std::string(bytes)});
  if (open_batch_.bytes > 4 * kMebibyte) hand_over();
}

void LiveProbes::start_warmup(Nanos now_ns) { open_batch_.start_ns = now_ns; }

void LiveProbes::hand_over() {
  for (std::size_t connection = 0; connection < links_journal_.connection_count(); ++connection)
    for (const Direction direction : kDirections)
      for (Ring<PacketRecord>& sent = links_journal_.packets_of(connection)[direction]; !sent.empty(); sent.pop_front())
        open_batch_.packets.push_back({connection, direction, sent.front()});
  std::unique_lock lock(mutex_);
  // On the real clock, blocking here delays packets. The report then says that the machine did not keep up.
  changed_.wait(lock, [&] { return unread_bytes_ < kMaxUnreadBytes; });
  unread_bytes_ += open_batch_.bytes;
  unread_.push_back(std::exchange(open_batch_, {{}, 0, open_batch_.start_ns}));
  changed_.notify_all();
}

void LiveProbes::parse_queued_output(Nanos now_ns) {
  if (now_ns < next_hand_over_ns_) return;
  next_hand_over_ns_ = now_ns + 200 * kMillisecond;
  hand_over();
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void LiveProbes::stop() {
  if (!reader_.joinable()) return;
  open_batch_.is_last = true;
  hand_over();
  reader_.join();
}

void LiveProbes::run_reader() {
  for (bool is_end = false, has_failed = false; !is_end;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !unread_.empty(); });
    const Batch batch = std::move(unread_.front());
    unread_.pop_front();
    unread_bytes_ -= batch.bytes;
    lock.unlock();
    changed_.notify_all();
    is_end = batch.is_last;
    try {
      use_folder([&] {
        for (const Output& output : batch.outputs) folder_->append(logs_[output.log].name(), output.bytes);
        folder_->flush();
      });
      if (has_failed) continue;
      take_packets(batch);
      parse_and_measure(batch);
    } catch (...) {
      has_failed = true;
      lock.lock();
      failure_ = std::current_exception();
    }
  }
}

void LiveProbes::use_folder(const std::function<void()>& write) {
  if (!folder_ || !folder_failure_.empty()) return;
  try {
    write();
  } catch (const OutsideError& error) {
    folder_failure_ = error.what();
  }
}

void LiveProbes::take_packets(const Batch& batch) {
  early_packets_.insert(early_packets_.end(), batch.packets.begin(), batch.packets.end());
  if (!batch.start_ns) return;
  sort_stably(early_packets_, {}, [](const SentPacket& packet) { return packet.record.sent_ns; });
  for (auto& [connection, direction, record] : early_packets_) {
    record.sent_ns -= *batch.start_ns;
    if (!record.dropped) record.arrives_ns -= *batch.start_ns;
    overloads_.add(connection, direction, record);
    recorder_.journal.packets_of(connection)[direction].push_back(record);
  }
  // Without probes, nothing else moves the journal on.
  if (!early_packets_.empty())
    recorder_.journal.advance_to(early_packets_.back().record.sent_ns - 2 * kMaxWaitForOutput);
  early_packets_.clear();
}

std::optional<Nanos> LiveProbes::shared_clock_offset_ns() const {
  constexpr Nanos kMaxClockDifference = 2 * kSecond;
  const auto offset_of = [](const ProbeLog& log) { return log.clock_offset_ns().value_or(kNever); };
  const ProbeLog& earliest = *std::ranges::min_element(logs_, {}, offset_of);
  for (const ProbeLog& log : logs_) {
    // A program's first lines may have waited in a buffer, so its offset is trusted only after one second of probes.
    const bool is_reliable =
        log.clock_offset_ns() && (log.has_ended() || log.times().until_ns > log.times().from_ns + kSecond);
    if (!is_reliable || offset_of(log) < offset_of(earliest) + kMaxClockDifference) continue;
    throw InputError(
        "the probes in {} arrive with a t that is {:.1f} s behind those in {}. Print Unix time as t in "
        "every program, and flush each line",
        log.name(), to_seconds(offset_of(log) - offset_of(earliest)), earliest.name());
  }
  return earliest.clock_offset_ns();
}

void LiveProbes::parse_and_measure(const Batch& batch) {
  const std::optional<Nanos> start_ns = batch.start_ns;
  for (const Output& output : batch.outputs) {
    ProbeLog& log = logs_[output.log];
    const std::uint64_t count_before = log.probe_count();
    log.feed(output.bytes, now_ns_ = output.arrived_ns);
    if (!start_ns || now_ns_ >= *start_ns + recorder_.scenario.measured.until_ns || log.probe_count() <= count_before)
      continue;
    const Arrival arrival{log.times().until_ns, now_ns_};
    arrivals_.try_emplace(output.log, std::array{arrival, arrival}).first->second[1] = arrival;
  }
  for (ProbeLog& log : logs_) {
    if (batch.is_last) log.end();
    if (start_ns && now_ns_ > *start_ns)
      log.refuse_if_too_damaged(
          std::min(to_seconds(now_ns_ - *start_ns) / to_seconds(recorder_.scenario.measured.until_ns), 1.0));
    // Until all clients have connected, only the last 5 s of probes are kept.
    for (; !start_ns && log.has_probe() && log.next_probe().time_ns < log.times().until_ns - 5 * kSecond;
         log.pop_probe())
      events_.skip(log.next_probe());
  }
  const std::optional<Nanos> offset_ns = shared_clock_offset_ns();
  if (!start_ns || !offset_ns) return;
  if (!clock_offset_ns_) events_.set_origin(*start_ns - clock_offset_ns_.emplace(*offset_ns));
  // Do not wait for a stream without probes if the same program prints probes to its other stream.
  const auto is_awaited = [&](std::size_t log) {
    return logs_[log].may_be_behind(now_ns_) && (logs_[log].probe_count() > 0 || logs_[log ^ 1U].probe_count() == 0);
  };
  events_.take_ready_probes(is_awaited, now_ns_ - *clock_offset_ns_ - kMaxWaitForOutput);
}

// This finds a program that reads a clock which nothing can replace, such as the processor's cycle counter.
void LiveProbes::require_virtual_timestamps() const {
  for (const auto& [log, ends] : arrivals_) {
    const double probe_seconds = to_seconds(ends[1].probe_ns - ends[0].probe_ns);
    const double clock_seconds = to_seconds(ends[1].arrived_ns - ends[0].arrived_ns);
    if (std::abs(probe_seconds - clock_seconds) <= std::max(2.0, clock_seconds / 4)) continue;
    throw ClockEscape(
        game_.name_of(log / 2),
        fmt::format("keeps its own time: the t of its probes moved by {:.1f} s while the clock moved by {:.1f} s",
                    probe_seconds, clock_seconds));
  }
}

void LiveProbes::finish_reading() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
  if (game_.clock == Clock::kVirtual) require_virtual_timestamps();
}

void LiveProbes::finish_into(Measurements& measurements) {
  events_.finish();
  if (trace_) trace_->finish();
  use_folder([&] { folder_->flush(); });
  if (!folder_failure_.empty())
    game_.warn(folder_failure_ + "; the saved logs are incomplete, but the results are not affected");
  // A listen server's own player is not among the clients of `measurements` yet, and comes with its timeline.
  measurements.merge_timelines(recorder_.measurements);
  measurements.merge(recorder_.measurements);
}

}  // namespace netplay
