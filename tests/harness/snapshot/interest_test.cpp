#include "harness/snapshot/interest.h"

#include "harness/load/load.h"
#include "netem/base/random.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

/// Entities that mostly walk, and now and then jump, spawn, despawn or lose their position.
class RestlessWorld {
 public:
  RestlessWorld(const Schema& schema, double surprise_chance) : schema_(schema), surprise_chance_(surprise_chance) {
    for (std::uint32_t slot = 0; slot < schema.slot_count(); ++slot) table_.place(slot, 1, anywhere());
  }

  void step() {
    for (std::uint32_t slot = 0; slot < schema_.slot_count(); ++slot) {
      const bool is_player = slot < schema_.player().end_slot();
      const bool moves = !schema_.kind_at(slot).is_static();
      const std::uint64_t identity = table_.identity(slot);
      if (!random_.chance(surprise_chance_)) {
        const Vec3 step{random_.between(-0.2, 0.5), random_.between(-0.1, 0.1), slot % 2 == 0 ? 0.3 : -0.1};
        if (moves) table_.place(slot, identity, table_.position(slot) + step);
      } else if (moves && (is_player || random_.chance(0.5))) {
        table_.place(slot, identity, !is_player && random_.chance(0.3) ? Vec3{HUGE_VAL, 0, 0} : anywhere());
      } else {
        table_.place(slot, random_.chance(0.3) ? 0 : ++last_identity_, anywhere());
      }
    }
  }

  const EntityTable& table() const { return table_; }

 private:
  Vec3 anywhere() { return {random_.between(-100, 100), 0, random_.between(-100, 100)}; }

  const Schema& schema_;
  double surprise_chance_;
  EntityTable table_{schema_};
  Random random_{3};
  std::uint64_t last_identity_ = 1;
};

std::vector<std::uint8_t> generations_within(const EntityTable& table, const Vec3& centre, double radius_m) {
  std::vector<std::uint8_t> generations;
  for (const auto& [position, generation] : table.placements()) {
    const bool is_in_view = radius_m == 0 || std::isinf(position.x) || distance(position, centre) <= radius_m;
    generations.push_back(is_in_view ? generation : 0);
  }
  return generations;
}

TEST(InterestGrid, ItsChangesAddUpToWhatATestOfEveryEntityFinds) {
  const Scenario scenario = load_scenario({.scenario = "restless",
                                           .document = parse_json(R"({"players": 3, "entities": [
    {"kind": "loot", "count": 200}, {"kind": "car", "count": 150, "motion": "wander"}]})",
                                                                  "the scenario")});
  for (const auto& [radius_m, surprise_chance] :
       {std::pair{40.0, 0.0}, {40.0, 0.0005}, {40.0, 0.05}, {3.0, 0.001}, {500.0, 0.001}, {0.0, 0.001}}) {
    RestlessWorld world(scenario.schema, surprise_chance);
    const EntityTable& table = world.table();
    InterestGrid grid(radius_m, scenario.schema, table);
    InterestGrid::Scratch scratch;
    std::array<InterestGrid::Viewer, 3> viewers;
    std::vector<std::vector<std::uint8_t>> views(3, std::vector<std::uint8_t>(scenario.schema.slot_count()));
    for (std::uint32_t snapshot = 0; snapshot < 400; ++snapshot) {
      world.step();
      grid.follow_entities();
      // The players join one after another.
      for (std::uint32_t player = 0; player < 3 && 50 * player <= snapshot; ++player) {
        const ViewUpdate update = grid.update(viewers.at(player), table.position(player), scratch);
        ASSERT_TRUE(std::ranges::is_sorted(update.changes, {}, &ViewChange::slot));
        for (const auto& [slot, generation] : update.changes)
          ASSERT_NE(std::exchange(views[player][slot], generation), generation);
        ASSERT_EQ(views[player], generations_within(table, table.position(player), radius_m))
            << radius_m << " m, snapshot " << snapshot;
        ASSERT_EQ(update.entity_count, std::ranges::count_if(views[player], [](auto each) { return each != 0; }));
      }
    }
  }
}

}  // namespace
}  // namespace netplay
