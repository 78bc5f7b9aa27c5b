#include <netplay/playtest.h>

#include "harness/check/check.h"
#include "harness/play/play.h"

namespace netplay {
namespace {

auto with_public_errors(const auto& work) {
  try {
    return work();
  } catch (const FormattedError& error) {
    throw PlaytestError(error.what());
  }
}

}  // namespace

struct PlaytestResult::Data {
  RunResult run;
  Scenario scenario;
};

PlaytestResult::PlaytestResult(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

bool PlaytestResult::passed() const { return data_->run.passed; }

std::vector<std::string> PlaytestResult::failures() const {
  std::vector<std::string> lines;
  for (const Expectation& verdict : data_->run.verdicts()) {
    if (verdict.passed) continue;
    const std::string value = verdict.value ? write_json_line(verdict.value) : "not measured";
    lines.push_back(verdict.reason ? fmt::format("{}: {}", verdict.rule, *verdict.reason)
                                   : fmt::format("{}, but it is {}", verdict.rule, value));
  }
  return lines;
}

double PlaytestResult::figure(const std::string& name) const {
  return with_public_errors([&] {
    const Measure measure = parse_measure(name, data_->scenario.figures());
    if (measure.group) require_measure(data_->scenario, measure);
    return data_->run.measured(measure).value_or(std::numeric_limits<double>::quiet_NaN());
  });
}

std::string PlaytestResult::json() const { return write_json(to_json(data_->run)); }

struct Playtest::Data {
  const netplay_game* game = nullptr;
  ScenarioSources sources{};

  Scenario load() const {
    // The result must name the linked game, because the game that the scenario names was not played.
    const bool has_plain_name = game->name != nullptr && *game->name != 0 && !names_a_library(game->name);
    ScenarioSources named = sources;
    named.overrides.push_back({"game.name", has_plain_name ? game->name : "linked", "the linked game"});
    return load_scenario(named, [&](const std::string&, const Origin&) { return GameSource{game}; });
  }
};

Playtest::Playtest(const netplay_game& game) : data_(std::make_shared<Data>(Data{&game})) {}

// Copies of a Playtest share their data until one of them changes.
Playtest::Data& Playtest::edit() {
  const auto copy = std::make_shared<Data>(*data_);
  data_ = copy;
  return *copy;
}

Playtest& Playtest::scenario(const std::string& file_or_name) {
  edit().sources.scenario = file_or_name;
  return *this;
}

Playtest& Playtest::set(const std::string& path, const std::string& value) {
  edit().sources.overrides.push_back({path, value, "Playtest::set"});
  return *this;
}

Playtest& Playtest::expect(const std::string& rule) {
  edit().sources.overrides.push_back({"expect", rule, "Playtest::expect", true});
  return *this;
}

PlaytestResult Playtest::run() const {
  return with_public_errors([&] {
    const Scenario loaded = data_->load();
    return PlaytestResult(
        std::make_shared<PlaytestResult::Data>(PlaytestResult::Data{play_and_advise(loaded), loaded}));
  });
}

std::string Playtest::check() const {
  return with_public_errors([&] { return check_game(data_->load()).fault; });
}

}  // namespace netplay
