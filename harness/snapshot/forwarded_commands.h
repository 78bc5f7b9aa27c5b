#pragma once

#include "harness/snapshot/input_queue.h"
#include "harness/wire/command_codec.h"

namespace netplay {

/// Sends each player's next commands to the other clients, so that they can predict that player. The commands are
/// packed into the last field of the player's state, so they go only when changed, and only to its viewers.
class ForwardedCommands {
 public:
  explicit ForwardedCommands(const Scenario& scenario) : scenario_(scenario) {}

  /// On the host: packs the queued commands into `player_words`, the player's state. If there are too few, the newest
  /// (or `last_applied`) is repeated, or zeros under kNeutral. `seconds` is the host's time, for made-up extra fields.
  void write(const InputQueue& queue, const std::vector<double>& last_applied, const CommandCodec& codec,
             double seconds, Word* player_words);

  /// On a client: unpacks the commands of the nth of the other players that it predicts.
  void read(std::size_t nth_player, const Word* player_words);
  /// Another player's input `step` ticks after the snapshot, forwarded or predicted. The next call may overwrite it.
  const double* command(std::size_t nth_player, std::size_t step);

 private:
  /// Calls `use(word, bits, index, shift)` for each word of a command. The last two locate it in the player's words.
  void for_each_word(std::size_t command, const auto& use);

  const Scenario& scenario_;
  const Layout& layout_ = scenario_.schema.input;                        ///< The fields of one command.
  const Field& field_ = scenario_.schema.player().layout.fields.back();  ///< The field that carries the commands.
  std::size_t count_ = scenario_.prediction.forwarded_commands;  ///< How many commands a snapshot has for each player.
  std::vector<Word> words_ = std::vector<Word>(layout_.word_count);  ///< Scratch space for one quantized command.
  std::vector<double> values_;                                       ///< Scratch space for one command's values.
  std::vector<double> neutral_ = layout_.neutral_values();           ///< The command with every input at 0.
  /// For each player: its forwarded commands, followed by space for one predicted command.
  std::vector<double> commands_;
};

}  // namespace netplay
