#pragma once

// A run log records every change to the host's world, and a hash of each tick's state. See docs/reference/run-logs.md.

#include "harness/world/stepper.h"
#include "harness/world/world_call.h"

namespace netplay {

constexpr std::string_view kRunLogMagic = "netplay run log\n";
constexpr std::uint32_t kRunLogVersion = 1;
constexpr char kSetupTag = 'S';        ///< Starts a record that describes the game. `WorldCall::Type` has more tags.
constexpr char kSameCommandTag = 'c';  ///< Starts a record of a command that repeats the player's previous input.
constexpr char kEndTag = 'Z';          ///< Ends the log. The checksum follows it.

/// The 64-bit FNV-1a hash.
class Fnv {
 public:
  void add_byte(std::uint8_t byte) { value_ = (value_ ^ byte) * 0x100000001b3U; }
  void add(std::string_view bytes) {
    for (const char byte : bytes) add_byte(static_cast<std::uint8_t>(byte));
  }
  /// Adds the lowest `bytes` bytes of a number, in little-endian order.
  void add_number(std::uint64_t number, unsigned bytes) {
    for (unsigned at = 0; at < bytes; ++at) add_byte(static_cast<std::uint8_t>(number >> (8 * at)));
  }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325U;
};

/// Counts the quantized words of the fields that the game declares, without those that the scenario adds.
std::uint32_t game_word_count(const Layout& layout);
/// Hashes the values of all of the game's entities. Equal values give the same hash on every platform.
std::uint64_t state_digest(const Schema& schema, const EntityTable& table);
/// Describes each input, kind and field of the game in one line. A log replays only on a game with the same lines.
Json declarations_of(const Schema& schema);

using ByteSink = std::function<void(std::string_view bytes)>;

/// Encodes the runs of one scenario as run log records, and passes them to `sink` in batches.
class RunRecorder {
 public:
  RunRecorder(const Scenario& scenario, ByteSink sink);

  /// Returns the listener for `MatchOptions::world_listener`. It can record only one run at a time.
  WorldListener listener();
  void flush();  ///< Passes the buffered records to the sink.

 private:
  void record(const WorldCall& call, const EntityTable& table);
  void record_command(const WorldCall& call);

  const Scenario& scenario_;
  ByteSink sink_;
  std::string pending_;                           ///< Records that have not been passed to the sink yet.
  std::vector<std::vector<double>> last_inputs_;  ///< Each player's previous input, to detect a repeat.
};

/// Writes a whole run log: the file header, the records from `write`, and on `finish` the end tag and the checksum.
class RunLogWriter {
 public:
  explicit RunLogWriter(ByteSink sink);

  void write(std::string_view records);
  void finish();

 private:
  ByteSink sink_;
  Fnv checksum_;
};

}  // namespace netplay
