#pragma once

#include "harness/snapshot/replica.h"
#include "harness/snapshot/snapshot_sender.h"

namespace netplay {

/// Checks, after each snapshot that a client decodes, that it holds just the entities that the host showed it, with
/// the host's words in every field that was due. It keeps a copy of each snapshot in flight, so it is off unless asked
/// for. A difference throws std::logic_error.
class StateAudit {
 public:
  explicit StateAudit(const Protocol& protocol) : protocol_(protocol) {}

  void published(std::int64_t number, const EntityTable& table);
  void sent(std::uint32_t player, std::span<const SnapshotSender::Known> view);
  void decoded(std::uint32_t player, const DecodedUnit& unit, const Replica& replica);

 private:
  struct Shown {
    std::uint32_t slot = 0;
    std::uint8_t life = 0;
  };
  struct Published {
    std::int64_t number = 0;
    std::vector<Word> words;
    std::vector<std::vector<Shown>> views;  ///< By player.
  };

  const Protocol& protocol_;
  std::vector<std::size_t> first_words_;  ///< By slot.
  Ring<Published> published_;
};

}  // namespace netplay
