#include "tests/support/program.h"

namespace netplay {
namespace {

class DistanceRates : public ProgramTest {
 protected:
  static Json far_drones(const std::string& flags) {
    return play(R"({"players": 2, "duration": 10, "link": "perfect", "bots": "idle", "trials": 0, "game": {"size": 30},
      "entities": {"kind": "drone", "count": 40, "motion": {"type": "orbit", "radius": 12},
                   "fields": {"name": "paint", "type": "uint", "bits": 8, "changes": 50, "send_rate": 3}}})",
                flags);
  }
  static double bits(const Json& result, const char* label) {
    return result.at_path("traffic.down.payload_bits")[label].number();
  }
};

TEST_F(DistanceRates, FarEntitiesAreSentAtTheLowerRateAndTakeTurns) {
  const Json all = far_drones("");
  const Json quarter = far_drones(R"(--set 'snapshots.distance_rates={"beyond": "1mm", "send_rate": 5}')");
  EXPECT_NEAR(bits(quarter, "drone.position"), bits(all, "drone.position") / 4, 1);
  EXPECT_LT(figure(quarter, "snapshot_size.max"), 1.5 * figure(quarter, "snapshot_size.mean"));
  // A field that is due 3 times a second is not lost between the entity's turns.
  EXPECT_NEAR(bits(quarter, "drone.paint"), bits(all, "drone.paint"), 0.05 * bits(all, "drone.paint"));
  // The age is even from 0 to 200 ms, which shows that no gap was taken for standing still.
  EXPECT_NEAR(quarter.at_path("entities.drone.update_age.mean").number(), 100, 5);
  EXPECT_EQ(far_drones(R"(--set 'snapshots.distance_rates={"beyond": "1km", "send_rate": 5}')")["entities"],
            all["entities"]);
}

TEST_F(DistanceRates, TheirGapsAreNoStutterUnderAnyNetcode) {
  const std::string rates = R"( --set 'snapshots.distance_rates={"beyond": "1mm", "send_rate": 2}')";
  EXPECT_EQ(figure(far_drones("--set snapshots.oversize=split" + rates), "frames_unbuffered"), 0);
  const Json relayed = far_drones("--set authority=client" + rates);
  EXPECT_EQ(figure(relayed, "frames_unbuffered"), 0);
  EXPECT_NEAR(figure(relayed, "down_packet_rate.mean"), 20 + 2, 0.1);
}

TEST_F(DistanceRates, RatesThatContradictEachOtherAreRefused) {
  const auto with = [](const std::string& second) {
    return R"(--set 'snapshots.distance_rates=[{"beyond": 50, "send_rate": 5}, )" + second + "]'";
  };
  expect_refused(with(R"({"beyond": 90, "send_rate": 10})"), {"distance_rates", "90m", "must fall"});
  expect_refused(with(R"({"beyond": "5000cm", "send_rate": 2})"), {"two rates"});
  expect_refused(with(R"({"beyond": 90})"), {"send_rate is missing"});
}

}  // namespace
}  // namespace netplay
