#include "cli/terminal/progress.h"

#include <fmt/format.h>
#include <uv.h>

#include "netem/base/time.h"

namespace netplay {

Progress::Progress(const Console& console, std::string label)
    : console_(console), label_(std::move(label)), started_ns_(uv_hrtime()), next_line_ns_(started_ns_ + kSecond) {}

Progress::~Progress() {
  if (has_drawn_line_) console_.clear_status();
}

void Progress::update(double fraction) {
  stop_if_interrupted();
  // Reading the clock at every tick would cost more than a small tick does.
  thread_local unsigned calls = 0;
  if (++calls % 16 != 0) return;
  const std::uint64_t now_ns = uv_hrtime();
  if (now_ns < next_line_ns_.load(std::memory_order_relaxed) && fraction > 0) return;
  const std::scoped_lock lock(draw_mutex_);
  // Restart the clock until there is progress, so that the start-up time of real programs does not skew the estimate.
  if (fraction <= 0) next_line_ns_ = (started_ns_ = now_ns) + kSecond;
  if (now_ns < next_line_ns_) return;
  next_line_ns_ = now_ns + (console_.err_is_terminal ? kSecond / 5 : 10 * kSecond);
  const double seconds_left = static_cast<double>(now_ns - started_ns_) / 1e9 * std::max(0.0, 1 - fraction) / fraction;
  console_.show_status(fmt::format("{}: {:.0f}%, about {:.0f} s left", label_, 100 * fraction, seconds_left));
  has_drawn_line_ = true;
}

}  // namespace netplay
