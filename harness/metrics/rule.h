#pragma once

#include "harness/game/schema.h"
#include "netem/text/json.h"

namespace netplay {

/// Something in a result that a rule can judge.
struct Figure {
  std::string name;  ///< Such as view_lag or messages.loot.latency.
  std::string path;  ///< In a result, and in each of its clients.
  std::string unit;
  bool is_distribution = false;
  bool per_client = false;
};

/// The metrics, then the figures of the game, of each kind and of each message.
std::vector<Figure> figures_of(const Schema& schema, const std::vector<std::string>& message_names);

/// One number of a figure, as named by `[worst_client.]METRIC[.STATISTIC]`.
struct Measure {
  std::string name;
  std::string path;
  std::string unit;
  bool worst_client = false;

  bool is_better_when_higher() const;
};

struct Rule {
  std::string text;
  Measure measure;
  std::string op;  ///< <, <=, > or >=
  double limit = 0;

  bool is_upper_limit() const { return op[0] == '<'; }
  bool holds(double value) const { return value == limit ? op.size() == 2 : (value < limit) == is_upper_limit(); }
};

/// These throw InputError.
Measure parse_measure(std::string_view name, const std::vector<Figure>& figures);
Rule parse_rule(std::string_view text, const std::vector<Figure>& figures);

/// The value that a rule judges; nothing if it could not be measured. Under `worst_client.` one client that could not
/// be measured is the worst.
struct Judged {
  std::optional<double> value;
  std::optional<std::int64_t> client;
};
Judged judged_value(const Rule& rule, const Json& result);

/// An entry of a result's `expectations`.
Json judge(const Rule& rule, const Json& result);

}  // namespace netplay
