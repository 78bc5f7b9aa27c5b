#include "bots/behaviors.h"

#include <algorithm>

#include "netem/base/random.h"

namespace netplay {
namespace {

/// A timer that fires at random intervals. The firing times depend only on the seed, and not on the tick rate.
class RandomTimer {
 public:
  RandomTimer(const BotSetup& setup, std::string_view purpose, double min_seconds, double max_seconds)
      : random_(setup.seed, purpose), min_seconds_(min_seconds), max_seconds_(max_seconds) {}

  /// Whether the timer has fired since the last call. It first fires at time 0.
  bool due(Nanos now_ns) {
    if (now_ns < next_ns_) return false;
    while (next_ns_ <= now_ns) {
      next_ns_ += from_seconds(random_.between(min_seconds_, max_seconds_));
      firing_seed_ = random_.bits();
    }
    return true;
  }
  /// A generator that belongs to the latest firing, so that a skipped firing does not change later draws.
  Random generator() const { return Random(firing_seed_); }

 private:
  Random random_;
  double min_seconds_;
  double max_seconds_;
  Nanos next_ns_ = 0;
  std::uint64_t firing_seed_ = 0;
};

/// A bot that sets the standard inputs (move_x, jump, fire and so on) by name, and skips those that the game lacks.
class StandardInputBot : public Bot {
 public:
  explicit StandardInputBot(const BotSetup& setup)
      : move_x_(find_control(*setup.controls, "move_x")),
        move_z_(find_control(*setup.controls, "move_z")),
        jump_(find_control(*setup.controls, "jump")),
        fire_(find_control(*setup.controls, "fire")),
        yaw_(find_control(*setup.controls, "aim_yaw")),
        pitch_(find_control(*setup.controls, "aim_pitch")) {}

 protected:
  void move(std::span<double> input, const Vec3& direction) const {
    set(input, move_x_, direction.x);
    set(input, move_z_, direction.z);
  }
  void jump(std::span<double> input, bool pressed) const { set(input, jump_, pressed ? 1 : 0); }
  void fire(std::span<double> input, bool pressed) const { set(input, fire_, pressed ? 1 : 0); }
  /// Yaw runs from +x toward +z, and pitch upward, both in degrees.
  void aim(std::span<double> input, const Vec3& along) const {
    set(input, yaw_, arc_tangent(along.z, along.x) / kRadiansPerDegree);
    if (along.y == 0) return;
    set(input, pitch_, arc_tangent(along.y, std::sqrt(along.x * along.x + along.z * along.z)) / kRadiansPerDegree);
  }

 private:
  static void set(std::span<double> input, const std::optional<std::size_t>& index, double value) {
    if (index) input[*index] = value;
  }

  std::optional<std::size_t> move_x_, move_z_, jump_, fire_, yaw_, pitch_;
};

Vec3 heading(double radians) {
  const SineCosine turn = sine_cosine(radians);
  return {turn.cosine, 0, turn.sine};
}

/// The horizontal direction of `offset` as a unit vector, or zero if it has no horizontal part.
Vec3 flat_direction(const Vec3& offset) {
  const double size = std::sqrt(offset.x * offset.x + offset.z * offset.z);
  return size < 1e-9 ? Vec3{} : Vec3{offset.x / size, 0, offset.z / size};
}

const Seen* nearest(const View& view, bool players_only) {
  const Seen* best = nullptr;
  double best_squared = 0;
  for (const Seen& other : view.seen) {
    if (!other.is_player && (players_only || !other.can_be_hit)) continue;
    const double squared = distance_squared(other.position, view.position);
    if (best != nullptr && squared >= best_squared) continue;
    best = &other;
    best_squared = squared;
  }
  return best;
}

/// Picks the nearest target every 0.4 to 0.8 s, and stays on it in between, as a person does.
class TargetTracker {
 public:
  TargetTracker(const BotSetup& setup, bool players_only)
      : retarget_timer_(setup, "looks", 0.4, 0.8), players_only_(players_only) {}

  const Seen* target(const View& view) {
    if (retarget_timer_.due(view.now_ns)) return settle_on(view, nearest(view, players_only_));
    if (!slot_) return nullptr;
    if (last_index_ < view.seen.size() && view.seen[last_index_].slot == *slot_) return &view.seen[last_index_];
    const auto found = std::ranges::find_if(view.seen, [&](const Seen& other) { return other.slot == *slot_; });
    return settle_on(view, found == view.seen.end() ? nullptr : &*found);
  }

 private:
  const Seen* settle_on(const View& view, const Seen* target) {
    slot_ = target == nullptr ? std::nullopt : std::optional(target->slot);
    last_index_ = target == nullptr ? 0 : static_cast<std::size_t>(target - view.seen.data());
    return target;
  }

  RandomTimer retarget_timer_;
  bool players_only_;
  std::optional<std::uint32_t> slot_;
  std::size_t last_index_ = 0;
};

class Idle : public Bot {
 public:
  explicit Idle(const BotSetup& /*setup*/) {}
  void think(const View& /*view*/, std::span<double> /*input*/) override {}
};

class Wander : public StandardInputBot {
 public:
  explicit Wander(const BotSetup& setup)
      : StandardInputBot(setup), turns_(setup, "turns", 0.5, 2), edge_m_(0.9 * setup.reach_m) {}

  void think(const View& view, std::span<double> input) override {
    if (turns_.due(view.now_ns)) heading_ = heading(turns_.generator().between(-kPi, kPi));
    if (std::abs(view.position.x) > edge_m_ && view.position.x * heading_.x > 0) heading_.x = -heading_.x;
    if (std::abs(view.position.z) > edge_m_ && view.position.z * heading_.z > 0) heading_.z = -heading_.z;
    move(input, heading_);
  }

 private:
  RandomTimer turns_;
  double edge_m_;
  Vec3 heading_;
};

class Strafe : public StandardInputBot {
 public:
  explicit Strafe(const BotSetup& setup)
      : StandardInputBot(setup), phase_ns_(from_seconds(Random(setup.seed, "phase").between(0, 2))) {}

  void think(const View& view, std::span<double> input) override {
    move(input, {(view.now_ns + phase_ns_) / kSecond % 2 == 0 ? 1.0 : -1.0, 0, 0});
  }

 private:
  Nanos phase_ns_;
};

class Circle : public StandardInputBot {
 public:
  explicit Circle(const BotSetup& setup)
      : StandardInputBot(setup), phase_(Random(setup.seed, "phase").between(0, 2 * kPi)) {}

  void think(const View& view, std::span<double> input) override {
    constexpr double kLapSeconds = 4;
    move(input, heading(phase_ + 2 * kPi * to_seconds(view.now_ns) / kLapSeconds));
  }

 private:
  double phase_;
};

class Jumper : public StandardInputBot {
 public:
  explicit Jumper(const BotSetup& setup) : StandardInputBot(setup), jumps_(setup, "jumps", 1.6, 2.4) {}
  void think(const View& view, std::span<double> input) override { jump(input, jumps_.due(view.now_ns)); }

 private:
  RandomTimer jumps_;
};

class Chase : public StandardInputBot {
 public:
  explicit Chase(const BotSetup& setup) : StandardInputBot(setup), tracker_(setup, true), wander_(setup) {}

  void think(const View& view, std::span<double> input) override {
    const Seen* target = tracker_.target(view);
    if (target == nullptr)
      wander_.think(view, input);
    else
      move(input, flat_direction(target->position - view.position));
  }

 private:
  TargetTracker tracker_;
  Wander wander_;
};

class Fighter : public StandardInputBot {
 public:
  explicit Fighter(const BotSetup& setup)
      : StandardInputBot(setup),
        tracker_(setup, false),
        wander_(setup),
        steps_(setup, "steps", 0.4, 1.4),
        jumps_(setup, "jumps", 3, 8),
        shots_(setup, "shots", 0.6, 1.6) {}

  void think(const View& view, std::span<double> input) override {
    if (steps_.due(view.now_ns)) choose_movement(steps_.generator());
    jump(input, jumps_.due(view.now_ns));
    const bool shoots = shots_.due(view.now_ns);
    const Seen* target = tracker_.target(view);
    if (target == nullptr) {
      wander_.think(view, input);
      return;
    }
    const Vec3 offset = target->position - view.position;
    const Vec3 toward = flat_direction(offset);
    const double closing = std::clamp((dot(offset, toward) - range_m_) / 3, -1.0, 1.0);
    move(input, flat_direction(toward * closing + Vec3{-toward.z, 0, toward.x} * side_));
    aim(input, offset + aim_error_);
    fire(input, shoots);
  }

 private:
  void choose_movement(Random random) {
    side_ = random.chance(0.5) ? 1 : -1;
    range_m_ = random.between(1, 12);
    aim_error_.x = random.between(-0.8, 0.8);
    aim_error_.z = random.between(-0.8, 0.8);
  }

  TargetTracker tracker_;
  Wander wander_;
  RandomTimer steps_;
  RandomTimer jumps_;
  RandomTimer shots_;
  double side_ = 1;
  double range_m_ = 0;
  Vec3 aim_error_;
};

class Sniper : public StandardInputBot {
 public:
  explicit Sniper(const BotSetup& setup) : StandardInputBot(setup), shots_(setup, "shots", 0.4, 0.6) {}

  void think(const View& view, std::span<double> input) override {
    const bool shoots = shots_.due(view.now_ns);
    const Seen* target = shoots ? nearest(view, false) : nullptr;
    if (target != nullptr) along_ = target->position - view.position;
    aim(input, along_);
    fire(input, target != nullptr);
  }

 private:
  RandomTimer shots_;
  Vec3 along_;
};

class RandomInputs : public Bot {
 public:
  explicit RandomInputs(const BotSetup& setup)
      : controls_(*setup.controls), changes_(setup, "changes", 0.1, 0.5), held_(controls_.size()) {}

  void think(const View& view, std::span<double> input) override {
    if (changes_.due(view.now_ns)) {
      Random random = changes_.generator();
      for (std::size_t index = 0; index < held_.size(); ++index) {
        const Control& control = controls_[index];
        held_[index] = control.whole ? std::floor(random.between(control.min, control.max + 1))
                                     : random.between(control.min, control.max);
      }
    }
    std::copy(held_.begin(), held_.end(), input.begin());
  }

 private:
  const Controls& controls_;
  RandomTimer changes_;
  std::vector<double> held_;
};

template <typename Kind>
std::unique_ptr<Bot> make(const BotSetup& setup) {
  return std::make_unique<Kind>(setup);
}

}  // namespace

const std::vector<Behavior>& behaviors() {
  static const std::vector<Behavior> all{
      {"idle", "Stands still", {}, make<Idle>, false, true},
      {"wander", "Runs straight, and turns every 0.5 to 2 s and near walls", {"move_x", "move_z"}, make<Wander>},
      {"strafe", "Runs left and right, 1 s each way", {"move_x"}, make<Strafe>},
      {"circle", "Runs in a circle, a lap every 4 s", {"move_x", "move_z"}, make<Circle>},
      {"jumper", "Jumps on the spot about every 2 s", {"jump"}, make<Jumper>},
      {"chase", "Runs into the nearest player; wanders when alone", {"move_x", "move_z"}, make<Chase>, true},
      {"fighter",
       "Circles the nearest target, jumps, and fires about once a second; wanders when alone",
       {"move_x", "move_z", "fire", "aim_yaw"},
       make<Fighter>,
       true},
      {"sniper",
       "Stands, and fires twice a second exactly at the nearest target that it draws",
       {"fire", "aim_yaw"},
       make<Sniper>,
       true,
       true},
      {"random", "Sets every input at random, every 0.1 to 0.5 s; plays any game", {}, make<RandomInputs>},
  };
  return all;
}

const Behavior* find_behavior(std::string_view name) {
  const auto found = std::ranges::find(behaviors(), name, &Behavior::name);
  return found == behaviors().end() ? nullptr : &*found;
}

std::vector<std::string> missing_controls(const Behavior& behavior, const Controls& controls) {
  std::vector<std::string> missing;
  for (const std::string& name : behavior.needs)
    if (!find_control(controls, name)) missing.push_back(name);
  return missing;
}

const Behavior& default_behavior(const Controls& controls) {
  const Behavior& fighter = *find_behavior("fighter");
  return missing_controls(fighter, controls).empty() ? fighter : *find_behavior("random");
}

}  // namespace netplay
