#pragma once

// What every form of a run's report says, as plain printable text.

#include "netem/text/json.h"

namespace netplay {

/// "2 of 3 expectations hold" and the like.
std::string verdict_summary(const Json& result);
/// The figures of a comparison that moved the wrong way, by no more than luck could explain.
double possibly_worse_count(const Json& comparison);
/// "no regression" and the like.
std::string comparison_summary(const Json& comparison);
/// "; no regression" and the like, if the result was compared with a baseline.
std::string baseline_summary(const Json& result);
/// "38% to spare", "1.2 cm over" or "could not be measured".
std::string margin_of(const Json& expectation);
/// Sentences on what may make a run's figures mislead.
std::vector<std::string> caveats_of(const Json& result);
/// The main settings, as short phrases.
std::vector<std::string> settings_summary(const Json& scenario);

/// One direction's keys of a resolved link.
const Json& link_keys_of(const Json& link, std::string_view direction);
/// "delay 30ms, jitter 5ms, loss 5%" for one direction's keys.
std::string link_as_asked(const Json& keys);
/// For a whole link, whose directions may differ.
std::string link_both_ways(const Json& link);
/// The two delays added, if both are plain.
std::string round_trip_as_asked(const Json& link);
/// The two mean delays of a run added.
std::string round_trip_as_measured(const Json& result);
/// For one direction of a result's `link`.
std::string link_as_measured(const Json& counts);

struct WorstClient {
  std::int64_t id = 0;
  Json value;
};
/// For a path inside `metrics`, such as view_lag.p99. Nothing if there is one client, or all are alike.
std::optional<WorstClient> worst_client_of(const Json& result, std::string_view metric, std::string_view statistic);

struct ByteShare {
  std::string name;
  double bytes = 0;
};
/// Where one direction's bytes went, largest first: each header, and each label of the payload.
std::vector<ByteShare> byte_shares(const Json& traffic);

/// A gap between two percentages: "1 point" or "2.5 points".
std::string percentage_points(double gap);

}  // namespace netplay
