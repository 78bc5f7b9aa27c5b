#pragma once

// A run log records every change to the host's world, and a hash of each tick's state. See docs/reference/run-logs.md.

#include "harness/world/stepper.h"
#include "harness/world/world_call.h"

namespace netplay {

constexpr std::string_view kRunLogMagic = "netplay run log\n";  ///< The first bytes of every run log.
constexpr std::uint32_t kRunLogVersion = 1;  ///< The version of the file format. It follows kRunLogMagic.
constexpr char kSetupTag = 'S';        ///< Starts a record that describes the game. `WorldCall::Type` has more tags.
constexpr char kSameCommandTag = 'c';  ///< Starts a record of a command that repeats the player's previous input.
constexpr char kEndTag = 'Z';          ///< Ends the log. The checksum follows it.

class Fnv {  ///< The 64-bit FNV-1a hash of all the bytes that have been added.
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
/// Lists one line of text for each input, kind and field of the game. A replay needs a game with the same lines.
Json declarations_of(const Schema& schema);

using ByteSink = std::function<void(std::string_view bytes)>;  ///< Receives the next bytes of a run log.

/// Encodes the runs of one scenario as run log records, and passes them to `sink` in batches.
class RunRecorder {
 public:
  RunRecorder(const Scenario& scenario, ByteSink sink);  ///< Buffers the record that describes the game.

  /// Returns the listener for `MatchOptions::world_listener`. It can record only one run at a time.
  WorldListener listener();
  void flush();  ///< Passes the buffered records to the sink.

 private:
  void record(const WorldCall& call, const EntityTable& table);  ///< Buffers one record, and flushes a full batch.
  void record_command(const WorldCall& call);  ///< Completes a command's record. A repeated input is left out.

  const Scenario& scenario_;
  ByteSink sink_;
  std::string pending_;                           ///< Records that have not been passed to the sink yet.
  std::vector<std::vector<double>> last_inputs_;  ///< Each player's previous input, to detect a repeat.
};

/// Writes a whole run log: the file header, the records from `write`, and on `finish` the end tag and the checksum.
class RunLogWriter {
 public:
  explicit RunLogWriter(ByteSink sink);  ///< Writes the file header to `sink` at once.

  void write(std::string_view records);  ///< Passes a RunRecorder's bytes to the sink, and adds them to the checksum.
  void finish();                         ///< Writes the end tag and the checksum.

 private:
  ByteSink sink_;
  Fnv checksum_;  ///< The hash of all bytes written so far, including the header.
};

}  // namespace netplay
