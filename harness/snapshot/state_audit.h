#pragma once

#include "harness/snapshot/replica.h"
#include "harness/snapshot/snapshot_sender.h"

namespace netplay {

/// A check for tests: after each snapshot, a client must have exactly the entities that the host sent it, with the
/// host's value in every field that was due. A difference throws std::logic_error. It copies every snapshot.
class StateAudit {
 public:
  StateAudit(const Protocol& protocol, const EntityTable& table) : protocol_(protocol), table_(table) {}

  void published(std::int64_t number);
  void sent(std::uint32_t player, std::span<const SnapshotSender::ViewEntry> view);
  void decoded(std::uint32_t player, const DecodedPart& part, const Replica& replica);

 private:
  struct Shown {
    std::uint32_t slot = 0;
    std::uint8_t generation = 0;
  };
  struct Published {
    std::int64_t number = 0;
    std::vector<Word> words;
    std::vector<std::vector<Shown>> views;  ///< By player.
  };

  const Protocol& protocol_;
  const EntityTable& table_;
  Ring<Published> published_;
};

}  // namespace netplay
