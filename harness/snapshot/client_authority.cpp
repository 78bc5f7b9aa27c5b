#include "harness/snapshot/host.h"

namespace netplay {
namespace {

/// A client under client authority: it moves its own player, and sends the resulting state.
class OwningClient final : public Client {
 public:
  explicit OwningClient(const Setup& setup) : Client(setup, true, 2) {}

 private:
  void command_made(Nanos now_ns, PredictedCommand& command) override {
    state_sampled_ns_ = command.due_ns;
    command.is_final = true;
    replica_.place_own_player(predictor_.position());
    setup_.watcher.command_predicted(player_, now_ns, command);
  }

  void send_packet(Nanos now_ns, ClientHeader header) override {
    writer_.clear();
    // Before it has a state to send, it must still acknowledge snapshots. So it sends a packet with no commands.
    writer_.field(state_sampled_ns_ ? PacketType::kPlayerState : PacketType::kSnapshotOrCommands, kPacketTypeBits);
    header.serialize(writer_, setup_.protocol.shape);
    if (state_sampled_ns_) {
      const Layout& layout = scenario_.schema.player().layout;
      writer_.field(clock_.read(*state_sampled_ns_) / kMicrosecond, kSampledAtBits);
      ledger_.add(Overhead::kStateHeader, writer_.bit_count());
      layout.quantize(predictor_.state().data(), scratch_words_.data());
      layout.synthesize(synthesis_key_, to_seconds(now_ns), scratch_words_.data());
      write_fields(writer_, layout, layout.all_fields, scratch_words_.data());
      count_field_bits(ledger_, setup_.protocol.field_labels[0], layout, layout.all_fields, 1);
    } else {
      CommandRun{}.serialize(writer_);
      ledger_.add(Overhead::kInputHeader, writer_.bit_count());
    }
    const Cargo cargo{state_sampled_ns_ ? "own state" : "acknowledgement"};
    const bool arrives = endpoint_.send(now_ns, ledger_.finish_packet(writer_), cargo).arrives;
    if (state_sampled_ns_) setup_.watcher.own_state_sent(player_, arrives);
  }

  void receive_relayed_state(Nanos now_ns, BitReader& reader) override {
    const Layout& layout = scenario_.schema.player().layout;
    const auto player = static_cast<std::uint32_t>(reader.read(setup_.protocol.shape.slot_bits));
    const Nanos stamp_ns = static_cast<Nanos>(reader.read(kSampledAtBits)) * kMicrosecond;
    RemoteEntity* entity = player == player_ ? nullptr : replica_.find(player);
    if (entity == nullptr || entity->clock == nullptr || reader.bits_left() < layout.bits) return;
    if (!entity->clock->arrive(stamp_ns, clock_.read(now_ns))) return;
    read_fields(reader, layout, layout.all_fields, entity->words);
    entity->buffer_state(stamp_ns);
  }

  void draw_scene(Nanos local_ns, Nanos host_moment_ns) override {
    scene_.draw(replica_, host_moment_ns, [&](const RemoteEntity& entity) {
      return entity.clock != nullptr && entity.clock->started() ? entity.clock->advance(local_ns) : host_moment_ns;
    });
    relayed_.clear();
    // Each relayed player is one sample of the playback metrics. So is each of the host's entities that can move.
    frame_.snapshot_weight = 0;
    const RemoteEntity* owner = replica_.entities().data();
    for (const Seen& seen : scene_.seen()) {
      if (seen.is_player) {
        while (owner->slot != seen.slot) ++owner;
        relayed_.push_back(owner->clock->stream());
      } else if (!scenario_.schema.kind_at(seen.slot).is_static()) {
        ++frame_.snapshot_weight;
      }
    }
    frame_.relayed = relayed_;
    if (predictor_.started()) frame_.shown_command = predictor_.history().back().number;
  }

  std::optional<Nanos> state_sampled_ns_;
  std::vector<StreamPlayback> relayed_;
};

class ClientAuthority final : public Host {
 public:
  using Host::Host;

 private:
  struct RelayedState {
    std::uint32_t player = 0;
    std::uint64_t sampled_us = 0;
    std::vector<Word> words;
    std::int64_t turn = 0;  ///< Counts the player's relayed states, for snapshots.distance_rates.
    BitWriter packet;
  };
  struct Viewers {  ///< For each player, those of a few neighbouring players who see it.
    explicit Viewers(std::uint32_t player_count) : of_player(player_count) {}

    std::vector<std::vector<std::uint32_t>> of_player;
    std::vector<std::uint32_t> seen_players;
  };

  std::unique_ptr<Client> admit(const Client::Setup& setup) override {
    newest_state_us_[setup.player] = 0;
    return std::make_unique<OwningClient>(setup);
  }

  void read_body(std::uint32_t player, PacketType type, BitReader& reader) override {
    const Layout& layout = scenario_.schema.player().layout;
    if (type != PacketType::kPlayerState || reader.bits_left() < kSampledAtBits + layout.bits) return;
    RelayedState& state = arrived_.of(player).recycle_back();
    state.player = player;
    reader.field(state.sampled_us, kSampledAtBits);
    state.words.resize(layout.word_count);
    read_fields(reader, layout, layout.all_fields, state.words.data());
  }

  void take_arrivals() override {
    Host::take_arrivals();
    arrived_.for_each([&](Ring<RelayedState>& states) {
      for (; !states.empty(); states.pop_front()) {
        RelayedState& state = relayed_.recycle_back();
        std::swap(state, states.front());
        if (state.sampled_us < newest_state_us_[state.player]) continue;
        newest_state_us_[state.player] = state.sampled_us;
        world_.overwrite(state.player, state.words.data());
      }
    });
  }

  void for_each_state(const auto& use) {
    for (std::size_t index = 0; index < relayed_.size(); ++index) use(relayed_[index]);
  }

  void list_viewers(Viewers& viewers, std::uint32_t first, std::uint32_t end) {
    for (const std::uint32_t seen : viewers.seen_players) viewers.of_player[seen].clear();
    viewers.seen_players.clear();
    for (std::uint32_t player = first; player < end; ++player) {
      if (!sessions_[player]) continue;
      for (const SnapshotSender::ViewEntry& entry : sessions_[player]->sender.view()) {
        if (entry.slot >= sessions_.size()) break;
        if (entry.slot == player || entry.generation == 0) continue;
        if (viewers.of_player[entry.slot].empty()) viewers.seen_players.push_back(entry.slot);
        viewers.of_player[entry.slot].push_back(player);
      }
    }
  }

  bool is_due(std::uint32_t owner, std::uint32_t viewer, std::int64_t turn) {
    const EntityTable& table = world_.table();
    return !protocol_.far_relays.is_on() ||
           is_kept(turn, protocol_.far_relays.fraction_for(table.position(viewer), table.position(owner)));
  }

  void relay_states(Nanos now_ns) override {
    if (relayed_.empty()) return;
    for_each_state([&](RelayedState& state) {
      state.turn = states_relayed_[state.player]++ + state.player;
      const Layout& layout = scenario_.schema.player().layout;
      state.packet.clear();
      state.packet.field(PacketType::kPlayerState, kPacketTypeBits);
      state.packet.field(state.player, protocol_.shape.slot_bits);
      state.packet.field(state.sampled_us, kSampledAtBits);
      write_fields(state.packet, layout, layout.all_fields, state.words.data());
    });
    // A few viewers at a time, so that their links stay in the CPU cache. A link that all share must get each state's
    // copies together, or it would drop only those for the last viewers.
    const std::uint32_t block = scenario_.host_link.down ? scenario_.player_count() : 16;
    team_.for_each_slice([&](Slice slice) {
      Viewers& viewers = viewers_.of(slice.first);
      for (std::uint32_t first = slice.first; first < slice.end; first += block) {
        list_viewers(viewers, first, std::min(first + block, slice.end));
        for_each_state([&](const RelayedState& state) { send_copies(state, viewers.of_player[state.player], now_ns); });
      }
    });
    relayed_.clear();
  }

  void send_copies(const RelayedState& state, std::span<const std::uint32_t> viewers, Nanos now_ns) {
    const Layout& layout = scenario_.schema.player().layout;
    Ledger* ledger = nullptr;
    std::size_t copies = 0;
    for (const std::uint32_t viewer : viewers) {
      Session& session = *sessions_[viewer];
      if (!is_due(state.player, viewer, state.turn) || !session.endpoint.has_room(now_ns)) continue;
      session.endpoint.send(now_ns, session.work.ledger.finish_packet(state.packet),
                            {"state of player", state.player, state.player});
      if (scenario_.is_on_host(viewer)) continue;
      ledger = &session.work.ledger;
      ++copies;
    }
    if (ledger == nullptr) return;
    ledger->add(Overhead::kStateHeader, copies * (state.packet.bit_count() - layout.bits));
    count_field_bits(*ledger, protocol_.field_labels[0], layout, layout.all_fields, copies);
  }

  PerSlice<Ring<RelayedState>> arrived_{team_};  ///< They wait for `take_arrivals`.
  Ring<RelayedState> relayed_;                   ///< The states that have arrived since the last tick.
  PerSlice<Viewers> viewers_{team_, scenario_.player_count()};
  std::vector<std::int64_t> states_relayed_ = std::vector<std::int64_t>(scenario_.player_count());
  std::vector<std::uint64_t> newest_state_us_ = std::vector<std::uint64_t>(scenario_.player_count());
};

}  // namespace

std::unique_ptr<Host> make_client_authority(const HostSetup& setup, ThreadTeam& team) {
  return std::make_unique<ClientAuthority>(setup, team);
}

}  // namespace netplay
