#pragma once

#include "harness/probe/probe.h"

namespace netplay {

struct ProbeValue {       ///< The JSON value of one key of a probe, before it is checked.
  bool is_given = false;  ///< The probe has this key.
  Json::Type type = Json::Type::kNull;
  std::string text;                 ///< A string's contents, or a number as it was written.
  std::array<double, 3> numbers{};  ///< A number, or a list's first items. Null and "NaN" are stored as NaN.
  std::size_t number_count = 0;     ///< How many items were given, which may be more than `numbers` holds.
  bool has_other_items = false;     ///< Whether any item is not a number.
};

/// A fault that a correct game can have at times: a truncated line, or a number that is not finite.
struct DamagedProbe : InputError {
  using InputError::InputError;
};

/// Finds each probe in a line of output, whatever a logger has put around it, and calls `visit` with the text from its
/// opening brace on. `unwrapped_times` counts the JSON strings that the line was nested in.
void for_each_probe_text(std::string_view line, const std::function<void(std::string_view)>& visit,
                         int unwrapped_times = 0);

/// Parses the JSON objects of probes. It reuses its buffers from one probe to the next.
class ProbeParser : private JsonEvents {
 public:
  /// Returns nothing for the type `input`, which is a bot's input that a client may echo. Throws DamagedProbe, or a
  /// plain InputError for a complete probe that is invalid, such as one that lacks a key.
  std::optional<Probe> parse(std::string_view text);

 private:
  enum Key : std::uint8_t {
    kType,
    kTime,
    kPlayer,
    kCommand,
    kPosition,
    kFrom,
    kTo,
    kEntity,
    kKind,
    kShown,
    kTickNumber,
    kChecksum,
    kDepth,
    kFields,
    kName,
    kBytes,
    kDirection,
    kValue,
    kUnit,
    kKeyCount
  };

  auto convert_required_key(Key key, const auto& convert) const;  ///< Returns `convert(value)`, or throws if absent.

  void parse_count(Probe& probe) const;  ///< Reads the keys of a `message` or a `metric`.
  void parse_fields(Probe& probe);
  bool is_given(Key key) const { return values_[key].is_given && values_[key].type != Json::Type::kNull; }
  void add_to_field(Json::Type type, double number, bool is_not_finite, std::size_t depth);

  void key(std::string_view name) override;  ///< Points `open_value_` at a known top-level key's value.
  void value(Json::Type type, double number, std::string_view text) override;  ///< Writes to `*open_value_`.
  void end_container() override { --depth_; }

  std::array<ProbeValue, kKeyCount> values_;  ///< The current probe's values, indexed by Key.
  Named<std::vector<double>> fields_;         ///< The contents of the key `fields`.
  std::string bad_field_;                     ///< The first of them that is neither a number nor a list of numbers.
  ProbeValue* open_value_ = nullptr;          ///< The value that is being parsed, or null if its key is ignored.
  std::size_t depth_ = 0;                     ///< How many JSON objects and lists are open.
};

}  // namespace netplay
