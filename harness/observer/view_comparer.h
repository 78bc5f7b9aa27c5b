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

  explicit ViewComparer(Recorder& recorder) : recorder_(recorder) {}

  /// An entity at rest that is drawn at rest in its place gives no sample, since many would hide the errors of moving
  /// ones. `has_moved` means that it was drawn elsewhere in the frame before. Rounding to `step_m` misplaces nothing.
  static bool is_sampled(bool has_moved, const Truth& truth, double error_m, double step_m) {
    return has_moved || truth.is_moving() || error_m > std::max(constant("max_error_at_rest"), step_m);
  }

  /// Records position errors of one kind of entity. `age_ns`, if known, is the age of the client's newest state of
  /// them.
  void add_errors(std::uint32_t client, std::size_t kind, std::optional<Nanos> age_ns,
                  std::span<const double> errors_m) {
    KindSamples& samples = recorder_.measurements.clients[client].kinds[kind];
    const double sum_before_m = samples.remote_error_m.sum();
    samples.remote_error_m.add_all(errors_m);
    recorder_.timeline(client).remote_error_m.merge(
        {samples.remote_error_m.sum() - sum_before_m, as_number(errors_m.size())});
    if (age_ns) samples.update_age_ms.add(to_millis(*age_ns), errors_m.size());
  }

  /// Records one drawn entity's position error, if it `is_sampled`.
  void draw(std::uint32_t client, std::size_t kind, std::optional<Nanos> age_ns, const Vec3& drawn, bool has_moved,
            const Truth& truth, double step_m = 0) {
    const double error_m = distance(drawn, truth.position());
    if (is_sampled(has_moved, truth, error_m, step_m)) add_errors(client, kind, age_ns, std::array{error_m});
  }

  /// Records that a number of frames showed a moment `lag_ns` in the past.
  void add_view_lag(std::uint32_t client, Nanos lag_ns, std::size_t frames = 1) {
    recorder_.metrics(client).histogram("view_lag").add(to_millis(lag_ns), frames);
    recorder_.timeline(client).view_lag_ms.merge({to_millis(lag_ns) * as_number(frames), as_number(frames)});
  }

 private:
  Recorder& recorder_;
};

}  // namespace netplay
