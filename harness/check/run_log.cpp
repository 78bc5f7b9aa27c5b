#include "harness/check/run_log.h"

#include "harness/result/parts.h"

namespace netplay {
namespace {

constexpr std::size_t kRecordBatchBytes = 65536;

void put_number(std::string& bytes, std::uint64_t number, unsigned size) {
  for (unsigned at = 0; at < size; ++at) bytes += static_cast<char>(number >> (8 * at));
}

void put_reals(std::string& bytes, std::span<const double> values) {
  for (const double value : values) put_number(bytes, std::bit_cast<std::uint64_t>(value), 8);
}

std::string declaration_of(const std::string& owner, const Field& field) {
  const FieldSpec& spec = field.spec;
  const std::string head =
      fmt::format("{}.{}: {}", owner, spec.name, field_type_names()[static_cast<std::size_t>(spec.type)]);
  if (!field.is_ranged()) return fmt::format("{} of size {}", head, spec.size);
  return fmt::format("{} from {:.12g} to {:.12g} by {:.12g}", head, spec.min, spec.max, spec.precision);
}

}  // namespace

std::uint32_t game_word_count(const Layout& layout) {
  return layout.game_fields().back().first_word + layout.game_fields().back().word_count;
}

std::uint64_t state_digest(const Schema& schema, const EntityTable& table) {
  Fnv digest;
  for (std::uint32_t slot = 0; slot < game_slot_count(schema); ++slot) {
    if (table.generation(slot) == 0) continue;
    digest.add_number(slot, 4);
    for (const double value : std::span(table.values(slot), schema.kind_at(slot).layout.value_count)) {
      // Platforms disagree on the bits of a NaN, and adding zero makes -0 into 0.
      digest.add_number(std::isnan(value) ? UINT64_MAX : std::bit_cast<std::uint64_t>(value + 0.0), 8);
    }
  }
  return digest.value();
}

Json declarations_of(const Schema& schema) {
  Json lines = Json::list();
  for (const Field& field : schema.input.game_fields()) lines.push(declaration_of("input", field));
  for (const Kind& kind : std::span(schema.kinds).first(schema.game_kind_count)) {
    lines.push(fmt::format("{}: at most {}", kind.name, kind.capacity));
    for (const Field& field : kind.layout.game_fields()) lines.push(declaration_of(kind.name, field));
  }
  return lines;
}

RunRecorder::RunRecorder(const Scenario& scenario, ByteSink sink) : scenario_(scenario), sink_(std::move(sink)) {
  const std::string setup = write_json_line(Json::object({{"netplay", netplay_version()},
                                                          {"game", scenario.resolved["game"]},
                                                          {"players", scenario.player_count()},
                                                          {"tick_rate", scenario.rates.tick_hz},
                                                          {"snap_state", scenario.prediction.snap_state},
                                                          {"declarations", declarations_of(scenario.schema)}}));
  pending_ += kSetupTag;
  put_number(pending_, setup.size(), 4);
  pending_ += setup;
}

WorldListener RunRecorder::listener() {
  return [this](const WorldCall& call, const EntityTable& table) { record(call, table); };
}

void RunRecorder::flush() {
  sink_(pending_);
  pending_.clear();
}

void RunRecorder::record_command(const WorldCall& call) {
  const std::span input(call.input, scenario_.schema.input.value_count);
  std::vector<double>& last = last_inputs_[call.player];
  const bool same = !last.empty() && std::memcmp(last.data(), input.data(), input.size_bytes()) == 0;
  if (same) pending_.back() = kSameCommandTag;
  put_number(pending_, call.player, 4);
  if (same) return;
  last.assign(input.begin(), input.end());
  put_reals(pending_, input);
}

void RunRecorder::record(const WorldCall& call, const EntityTable& table) {
  using Type = WorldCall::Type;
  const std::array vector{call.vector.x, call.vector.y, call.vector.z};
  pending_ += static_cast<char>(call.type);
  switch (call.type) {
    case Type::kCreate:
      last_inputs_.assign(scenario_.player_count(), {});
      put_number(pending_, call.seed, 8);
      break;
    case Type::kJoin:
    case Type::kLeave:
      put_number(pending_, call.player, 4);
      break;
    case Type::kApply:
      record_command(call);
      break;
    case Type::kDisplace:
      put_number(pending_, call.player, 4);
      put_reals(pending_, vector);
      break;
    case Type::kOverwrite:
      put_number(pending_, call.player, 4);
      for (const Word word : std::span(call.words, game_word_count(scenario_.schema.player().layout)))
        put_number(pending_, word, 8);
      break;
    case Type::kSettle:
      put_number(pending_, call.slot, 4);
      break;
    case Type::kHit:
      put_number(pending_, call.player, 4);
      put_number(pending_, call.slot, 4);
      put_reals(pending_, vector);
      break;
    case Type::kStep:
    case Type::kSettleGame:
      put_number(pending_, state_digest(scenario_.schema, table), 8);
      break;
  }
  if (pending_.size() >= kRecordBatchBytes) flush();
}

RunLogWriter::RunLogWriter(ByteSink sink) : sink_(std::move(sink)) {
  std::string head(kRunLogMagic);
  put_number(head, kRunLogVersion, 4);
  write(head);
}

void RunLogWriter::write(std::string_view records) {
  checksum_.add(records);
  sink_(records);
}

void RunLogWriter::finish() {
  write({&kEndTag, 1});
  std::string tail;
  put_number(tail, checksum_.value(), 8);
  sink_(tail);
}

}  // namespace netplay
