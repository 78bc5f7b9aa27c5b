#include "netem/transport/stream_receiver.h"

#include "netem/base/serial.h"

namespace netplay {

bool StreamReceiver::has_arrived(std::int64_t number) const {
  if (number < next_wanted_) return true;
  const auto index = static_cast<std::size_t>(number - first_number_);
  return index < segments_.size() && segments_[index].arrived;
}

bool StreamReceiver::take_segment(const StreamHeader& header, Bytes piece) {
  constexpr std::int64_t kWindowSegments = kBufferSegments + kMaxFragments + 1;
  const std::int64_t number = unwrap(header.number, 32, next_wanted_);
  const bool is_sound =
      std::ranges::is_sorted(header.ends) && (header.ends.empty() || header.ends.back() <= piece.size());
  if (!is_sound || number - first_number_ >= kWindowSegments) return false;
  const bool is_in_order = number == next_wanted_ && number == first_number_ + std::ssize(segments_);
  if (!has_arrived(number)) {
    const auto index = static_cast<std::size_t>(number - first_number_);
    while (segments_.size() <= index) segments_.recycle_back().arrived = false;
    segments_[index].bytes.assign(piece.begin(), piece.end());
    segments_[index].ends.reserve(StreamHeader::kUsualEnds);
    segments_[index].ends = header.ends;
    segments_[index].arrived = true;
    while (has_arrived(next_wanted_)) ++next_wanted_;
  }
  const std::int64_t highest = first_number_ + std::ssize(segments_) - 1;
  ack_ = {static_cast<std::uint32_t>(next_wanted_), header.number, header.is_resent,
          static_cast<std::uint32_t>(highest)};
  for (unsigned back = 0; back < 32 && highest - 1 - back >= next_wanted_; ++back)
    if (has_arrived(highest - 1 - back)) ack_.arrivals_before |= 1U << back;
  return is_in_order;
}

std::optional<Bytes> StreamReceiver::take_message() {
  if (message_taken_) message_.clear();
  message_taken_ = false;
  while (!message_taken_ && first_number_ < next_wanted_) {
    const Segment& first = segments_.front();
    const auto from = first.bytes.begin() + (ends_taken_ == 0 ? 0 : first.ends[ends_taken_ - 1]);
    message_taken_ = ends_taken_ < first.ends.size();
    message_.insert(message_.end(), from,
                    message_taken_ ? first.bytes.begin() + first.ends[ends_taken_++] : first.bytes.end());
    if (message_taken_) break;
    segments_.pop_front();
    ++first_number_;
    ends_taken_ = 0;
  }
  return message_taken_ ? std::optional<Bytes>(message_) : std::nullopt;
}

}  // namespace netplay
