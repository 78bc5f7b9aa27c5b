#pragma once

#include "harness/observer/recorder.h"

namespace netplay {

/// Compares where a client draws each entity with where that entity really was at the moment drawn.
class ViewComparer {
 public:
  /// The true positions just before and after the moment drawn. `fraction` is 0 at `earlier` and 1 at `later`.
  struct Truth {
    const Vec3& earlier;
    const Vec3& later;
    double fraction;

    bool is_moving() const { return earlier != later; }
    Vec3 position() const { return lerp(earlier, later, fraction); }
  };

  /// Collects the errors of one kind of entity in one frame. It is a local object, because this loop is the hottest.
  class Batch {
   public:
    /// Skips an entity that is at rest and is drawn at rest, since many of those would hide the errors of moving ones.
    void add(const Vec3& drawn, bool has_moved, const Truth& truth) {
      if (has_moved || truth.is_moving()) *next_error_m_++ = distance(drawn, truth.position());
    }

   private:
    friend class ViewComparer;
    explicit Batch(double* errors_m) : next_error_m_(errors_m) {}

    double* next_error_m_;  ///< Where `add` writes the next position error.
  };

  explicit ViewComparer(Recorder& recorder) : recorder_(recorder) {}

  /// Records the position errors of one kind of entity in one frame. It calls `fill(batch)`, which must add at most
  /// `max_draws` entities. `age_ns`, if known, is the age of the client's newest state of them.
  void draw_batch(std::uint32_t client, std::size_t kind, std::optional<Nanos> age_ns, std::size_t max_draws,
                  const auto& fill) {
    if (errors_m_.size() < max_draws) errors_m_.resize(2 * max_draws);
    Batch batch(errors_m_.data());
    fill(batch);
    const std::span<const double> errors_m(errors_m_.data(), batch.next_error_m_);
    KindSamples& samples = recorder_.measurements.clients[client].kinds[kind];
    const double sum_before_m = samples.remote_error_m.sum();
    samples.remote_error_m.add_all(errors_m);
    recorder_.timeline(client).remote_error_m.merge(
        {samples.remote_error_m.sum() - sum_before_m, as_number(errors_m.size())});
    if (age_ns) samples.update_age_ms.add(to_millis(*age_ns), errors_m.size());
  }

  /// Records one drawn entity's position error. `has_moved` means that it was drawn elsewhere in the frame before.
  void draw(std::uint32_t client, std::size_t kind, std::optional<Nanos> age_ns, const Vec3& drawn, bool has_moved,
            const Truth& truth) {
    draw_batch(client, kind, age_ns, 1, [&](Batch& batch) { batch.add(drawn, has_moved, truth); });
  }

  /// Records that a number of frames showed a moment `lag_ns` in the past.
  void add_view_lag(std::uint32_t client, Nanos lag_ns, std::size_t frames = 1) {
    recorder_.metrics(client).histogram("view_lag").add(to_millis(lag_ns), frames);
    recorder_.timeline(client).view_lag_ms.merge({to_millis(lag_ns) * as_number(frames), as_number(frames)});
  }

 private:
  Recorder& recorder_;
  std::vector<double> errors_m_;  ///< Scratch space for the position errors of one batch.
};

}  // namespace netplay
