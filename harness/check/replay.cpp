#include "harness/check/check.h"

#include <istream>

#include "harness/check/run_log.h"
#include "harness/world/host_world.h"

namespace netplay {
namespace {

class RunLogReader {
 public:
  explicit RunLogReader(std::istream& stream) : buffer_(*stream.rdbuf()) {}

  bool at_end() { return buffer_.sgetc() == std::streambuf::traits_type::eof(); }
  std::uint8_t byte() {
    const std::uint8_t next = unsummed_byte();
    checksum_.add_byte(next);
    return next;
  }
  std::uint64_t number(unsigned size) {
    std::uint64_t number = 0;
    for (unsigned at = 0; at < size; ++at) number |= std::uint64_t{byte()} << (8 * at);
    return number;
  }
  double real() {
    const auto value = std::bit_cast<double>(number(8));
    require(std::isfinite(value), "a number is not finite");
    return value;
  }
  Vec3 vector() { return {real(), real(), real()}; }

  void require(bool condition, std::string_view problem) const {
    if (!condition) throw InputError("the log is damaged near byte {}: {}", offset_, problem);
  }

  /// Reads to the end of the log. The last 8 bytes must be the checksum of all bytes before them.
  void verify_checksum() {
    std::uint64_t last = 0;
    for (unsigned at = 0; at < 8; ++at) last |= std::uint64_t{unsummed_byte()} << (8 * at);
    while (!at_end()) {
      checksum_.add_byte(static_cast<std::uint8_t>(last));
      last = last >> 8U | std::uint64_t{unsummed_byte()} << 56U;
    }
    if (last != checksum_.value()) throw InputError("the log is damaged or cut short: its checksum is wrong");
  }

 private:
  std::uint8_t unsummed_byte() {
    if (at_end()) throw InputError("the log is cut short, at byte {}", offset_);
    ++offset_;
    return static_cast<std::uint8_t>(buffer_.sbumpc());
  }

  std::streambuf& buffer_;
  Fnv checksum_;
  std::uint64_t offset_ = 0;
};

std::string changed_declaration(const Json& recorded, const Json& current) {
  const auto line = [](const Json& lines, std::size_t index) {
    return index < lines.items().size() ? "'" + printable(lines.items()[index].text()) + "'" : "nothing";
  };
  for (std::size_t index = 0; index < std::max(recorded.items().size(), current.items().size()); ++index) {
    if (line(recorded, index) == line(current, index)) continue;
    return fmt::format("the game declares {} where the recorded one declared {}", line(current, index),
                       line(recorded, index));
  }
  return "";
}

/// Zero is always valid, because a host applies zeros until it has received a command.
bool could_be_input(const Field& field, double value) {
  if (!field.is_ranged()) return std::abs(value) <= 255;
  return value == 0 ||
         (value >= field.spec.min - field.spec.precision && value <= field.spec.max + field.spec.precision);
}

class Replayer {
 public:
  Replayer(std::istream& log, const std::string& name, const GameFinder& find_game, const OnCheckTick& on_tick)
      : log_(log), name_(name), find_game_(find_game), on_tick_(on_tick) {}

  GameVerdict run() {
    read_header();
    for (std::uint8_t tag = log_.byte(); verdict_.fault.empty() && tag != kEndTag;) {
      log_.require(tag == kSetupTag, "a run comes before its settings");
      const GameSource& source = read_setup();
      source.enter([&] { tag = replay_runs(); });
    }
    log_.require(verdict_.ticks > 0 || !verdict_.fault.empty(), "it ends before its first tick");
    // A difference can be blamed on the game only if the log is undamaged.
    log_.verify_checksum();
    return verdict_;
  }

 private:
  using Type = WorldCall::Type;

  void read_header() {
    for (const char letter : kRunLogMagic)
      if (log_.at_end() || static_cast<char>(log_.byte()) != letter)
        throw InputError("is not a run log; --out run.replay writes one");
    const std::uint64_t version = log_.number(4);
    if (version == kRunLogVersion) return;
    throw InputError("the log has version {}, but this netplay reads version {}", version, kRunLogVersion);
  }

  // This sets up only what the host's world needs, so a log can never make netplay read another file.
  const GameSource& read_setup() {
    const std::uint64_t size = log_.number(4);
    log_.require(size <= kMaxScenarioBytes, "its settings are too long");
    std::string text;
    while (text.size() < size) text += static_cast<char>(log_.byte());
    const Json setup = parse_json(text, "its settings");
    const auto setting = [&](const char* key) {
      return normalize(setup[key].number(), setting_at(key), {"", "", key});
    };
    Scenario& scenario = scenario_.emplace();
    scenario.players.resize(static_cast<std::size_t>(setting("players").whole()));
    scenario.rates.tick_hz = setting("tick_rate").number();
    scenario.prediction.snap_state = setup["snap_state"].flag();
    const GameSource source = find_game_(setup["game"]["name"].text(), {Origin::Kind::kFile, name_});
    try {
      scenario.game = describe_game(source, setup["game"], scenario.player_count(), scenario.schema);
    } catch (const GameSettingError& error) {
      if (!error.is_unknown) throw;
      throw InputError(
          "was recorded with the setting game.{}, which this game lacks; name the game that "
          "recorded it with --game, or record it again",
          printable(error.key));
    }
    scenario.schema.finish();
    verdict_.fault = changed_declaration(setup["declarations"], declarations_of(scenario.schema));
    return scenario.game.source;
  }

  /// Replays records until a fault, a setup record or the end of the log. Returns the tag at which it stopped.
  std::uint8_t replay_runs() {
    // The world must be destroyed before `GameSource::enter` returns, even if this function throws.
    const auto end_world = [](std::optional<HostWorld>* world) { world->reset(); };
    const std::unique_ptr<std::optional<HostWorld>, decltype(end_world)> ending(&world_);
    while (verdict_.fault.empty()) {
      const std::uint8_t tag = log_.byte();
      if (tag == kEndTag || tag == kSetupTag) return tag;
      if (tag == static_cast<std::uint8_t>(Type::kCreate))
        begin_run();
      else
        replay_call(tag);
    }
    return kEndTag;
  }

  void begin_run() {
    world_.reset();
    seed_ = log_.number(8);
    next_tick_ = 0;
    call_site().start_run(seed_);
    last_inputs_.assign(scenario_->player_count(), {});
    world_.emplace(*scenario_, seed_);
  }

  std::uint32_t read_slot(std::uint32_t end, bool exists = true) {
    const auto slot = static_cast<std::uint32_t>(log_.number(4));
    log_.require(slot < end && (world_->table().generation(slot) != 0) == exists, "a record names the wrong entity");
    return slot;
  }
  std::uint32_t read_player() { return read_slot(scenario_->player_count()); }

  void replay_command(bool same_as_last) {
    const std::uint32_t player = read_player();
    std::vector<double>& input = last_inputs_[player];
    if (!same_as_last) {
      input.resize(scenario_->schema.input.value_count);
      for (const Field& field : scenario_->schema.input.game_fields()) {
        for (double& value : std::span(input).subspan(field.first_value, field.value_count)) {
          value = log_.real();
          log_.require(could_be_input(field, value), "an input is outside its range");
        }
      }
    }
    log_.require(!input.empty(), "a player's first command repeats an earlier one");
    world_->apply(player, input.data());
  }

  void replay_call(std::uint8_t tag) {
    log_.require(world_.has_value(), "a record comes before its run");
    const Schema& schema = scenario_->schema;
    switch (static_cast<Type>(tag)) {
      case Type::kJoin:
        world_->add_player(read_slot(scenario_->player_count(), false));
        break;
      case Type::kLeave:
        world_->remove_player(read_player());
        break;
      case Type::kApply:
        replay_command(false);
        break;
      case Type::kDisplace: {
        const std::uint32_t player = read_player();
        world_->displace(player, log_.vector());
        break;
      }
      case Type::kOverwrite: {
        const std::uint32_t player = read_player();
        std::vector<Word> words(game_word_count(schema.player().layout));
        for (Word& word : words) word = log_.number(8);
        world_->overwrite(player, words.data());
        break;
      }
      case Type::kSettle:
        world_->settle(read_player());
        break;
      case Type::kHit: {
        // The victim may no longer exist, because lag compensation tests the shot against an earlier tick.
        const std::uint32_t shooter = read_player();
        const auto victim = static_cast<std::uint32_t>(log_.number(4));
        log_.require(victim < game_slot_count(schema), "a shot hits nothing");
        world_->hit(shooter, victim, log_.vector());
        break;
      }
      case Type::kStep:
        world_->step(0);
        ++verdict_.ticks;
        call_site().tick.store(++next_tick_, std::memory_order_relaxed);
        compare_state();
        if (on_tick_) on_tick_();
        break;
      case Type::kSettleGame:
        world_->settle_game();
        compare_state();
        break;
      default:
        log_.require(tag == kSameCommandTag, "a record has an unknown type");
        replay_command(true);
    }
  }

  void compare_state() {
    if (log_.number(8) == state_digest(scenario_->schema, world_->table())) return;
    verdict_.fault = fmt::format("tick {}, seed {}: the state differs from the recorded one", next_tick_ - 1, seed_);
  }

  RunLogReader log_;
  const std::string& name_;
  const GameFinder& find_game_;
  const OnCheckTick& on_tick_;
  std::optional<Scenario> scenario_;
  std::optional<HostWorld> world_;
  std::vector<std::vector<double>> last_inputs_;
  std::uint64_t seed_ = 0;
  std::int64_t next_tick_ = 0;
  GameVerdict verdict_;
};

}  // namespace

GameVerdict check_replay(std::istream& log, const std::string& source, const GameFinder& find_game,
                         const OnCheckTick& on_tick) {
  try {
    return Replayer(log, source, find_game, on_tick).run();
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable(source), error.what());
  }
}

}  // namespace netplay
