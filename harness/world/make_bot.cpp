#include "harness/world/make_bot.h"

#include "netem/base/random.h"

namespace netplay {
namespace {

class GameBot : public Bot {
 public:
  GameBot(const Scenario& scenario, std::uint32_t bot, std::uint64_t seed, std::uint32_t player)
      : schema_(scenario.schema), table_(*scenario.game.table), bot_(bot), seed_(seed), player_(player) {}

  void think(const View& view, std::span<double> input) override {
    seen_.clear();
    for (const Seen& other : view.seen) {
      const Vec3& at = other.position;
      seen_.push_back(
          {schema_.kind_of_slot[other.slot], other.slot - schema_.kind_at(other.slot).first_slot, {at.x, at.y, at.z}});
    }
    pointers_.clear();
    for (const netplay_seen& other : seen_) pointers_.push_back(&other);
    const netplay_view game_view{player_,
                                 static_cast<std::uint32_t>(seen_.size()),
                                 seed_,
                                 to_seconds(view.now_ns),
                                 view.state.data(),
                                 pointers_.data(),
                                 memory_.data()};
    call_game(Callback::kThink, [&] { table_.think(table_.context, bot_, &game_view, input.data()); });
    for (std::size_t value = 0; value < input.size(); ++value) {
      if (std::isfinite(input[value])) continue;
      throw GameMisuse("the game's bot {} set {} to {} {}", schema_.bots[bot_], schema_.controls[value].name,
                       std::isnan(input[value]) ? "NaN" : "infinity", call_site().describe(Callback::kThink));
    }
  }

 private:
  const Schema& schema_;
  const netplay_game& table_;
  std::uint32_t bot_;
  std::uint64_t seed_;
  std::uint32_t player_;
  std::vector<netplay_seen> seen_;
  std::vector<const netplay_seen*> pointers_;
  std::array<double, 16> memory_{};
};

}  // namespace

std::unique_ptr<Bot> make_bot(const Scenario& scenario, std::uint64_t run_seed, std::uint32_t player) {
  const BotGroup& group = scenario.group_of(player);
  const std::uint64_t seed = derive_seed(run_seed, "bot", player);
  if (group.script) return std::make_unique<ScriptBot>(group.script, scenario.measured.from_ns);
  if (group.game_bot) return std::make_unique<GameBot>(scenario, *group.game_bot, seed, player);
  return group.behavior->make({&scenario.schema.controls, seed, scenario.schema.half_extent_m()});
}

}  // namespace netplay
