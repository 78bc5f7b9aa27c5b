#include "harness/snapshot/host.h"

namespace netplay {
namespace {

/// A client under client authority: it moves its own player, and sends the resulting state.
class OwningClient final : public Client {
 public:
  explicit OwningClient(const Setup& setup) : Client(setup, true, 2) {}

 private:
  void command_made(Nanos now_ns, PredictedCommand command) override {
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
      setup_.ledgers.up.add(Overhead::kStateHeader, writer_.bit_count());
      layout.quantize(predictor_.state().data(), scratch_words_.data());
      layout.synthesize(synthesis_key_, to_seconds(now_ns), scratch_words_.data());
      write_fields(writer_, layout, layout.all_fields, scratch_words_.data());
      count_field_bits(setup_.ledgers.up, setup_.protocol.field_labels[0], layout, layout.all_fields, 1);
    } else {
      CommandRun{}.serialize(writer_);
      setup_.ledgers.up.add(Overhead::kInputHeader, writer_.bit_count());
    }
    const Cargo cargo{state_sampled_ns_ ? "own state" : "acknowledgement"};
    const bool arrives = endpoint_.send(now_ns, setup_.ledgers.up.finish_packet(writer_), cargo).arrives;
    if (state_sampled_ns_) setup_.watcher.own_state_sent(player_, arrives);
  }

  void receive_relayed_state(Nanos now_ns, BitReader& reader) override {
    const Layout& layout = scenario_.schema.player().layout;
    const auto player = static_cast<std::uint32_t>(reader.read(setup_.protocol.shape.slot_bits));
    const Nanos stamp_ns = static_cast<Nanos>(reader.read(kSampledAtBits)) * kMicrosecond;
    RemoteEntity* entity = player == player_ ? nullptr : replica_.find(player);
    if (entity == nullptr || !entity->clock || reader.bits_left() < layout.bits) return;
    if (!entity->clock->arrive(stamp_ns, clock_.read(now_ns))) return;
    read_fields(reader, layout, layout.all_fields, entity->words.data());
    entity->buffer_state(stamp_ns);
  }

  void draw_scene(Nanos local_ns, Nanos host_moment_ns) override {
    scene_.draw(replica_.entities(), [&](const RemoteEntity& entity) {
      return entity.clock && entity.clock->started() ? entity.clock->advance(local_ns) : host_moment_ns;
    });
    relayed_.clear();
    // Each relayed player is one sample of the playback metrics. So is each of the host's entities that can move.
    frame_.snapshot_weight = 0;
    const RemoteEntity* owner = replica_.entities().data();
    for (const Seen& seen : scene_.seen()) {
      if (seen.is_player) {
        while (owner->slot != seen.slot) ++owner;
        relayed_.push_back(owner->clock->stream());
      } else if (const auto& motion = scenario_.schema.kind_at(seen.slot).motion;
                 !motion || motion->type != MotionType::kStatic) {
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
  };

  std::unique_ptr<Client> admit(const Client::Setup& setup) override {
    newest_state_us_[setup.player] = 0;
    return std::make_unique<OwningClient>(setup);
  }

  void read_body(std::uint32_t player, PacketType type, BitReader& reader) override {
    const Layout& layout = scenario_.schema.player().layout;
    if (type != PacketType::kPlayerState || reader.bits_left() < kSampledAtBits + layout.bits) return;
    RelayedState& state = relayed_.recycle_back();
    state.player = player;
    reader.field(state.sampled_us, kSampledAtBits);
    state.words.resize(layout.word_count);
    read_fields(reader, layout, layout.all_fields, state.words.data());
    if (state.sampled_us < newest_state_us_[player]) return;
    newest_state_us_[player] = state.sampled_us;
    world_.overwrite(player, state.words.data());
  }

  void list_viewers() {
    for (std::vector<std::uint32_t>& viewers : viewers_) viewers.clear();
    for (std::uint32_t player = 0; player < sessions_.size(); ++player) {
      if (!sessions_[player]) continue;
      for (const SnapshotSender::ViewEntry& entry : sessions_[player]->sender.view()) {
        if (entry.slot >= viewers_.size()) break;
        if (entry.slot != player && entry.generation != 0) viewers_[entry.slot].push_back(player);
      }
    }
  }

  bool is_due(std::uint32_t owner, std::uint32_t viewer, std::int64_t turn) {
    const EntityTable& table = world_.table();
    return !protocol_.far_relays.is_on() ||
           is_kept(turn, protocol_.far_relays.fraction_for(table.position(viewer), table.position(owner)));
  }

  void relay_states(Nanos now_ns) override {
    const Layout& layout = scenario_.schema.player().layout;
    Ledger& ledger = setup_.ledgers.down;
    if (!relayed_.empty()) list_viewers();
    for (; !relayed_.empty(); relayed_.pop_front()) {
      const RelayedState& state = relayed_.front();
      writer_.clear();
      writer_.field(PacketType::kPlayerState, kPacketTypeBits);
      writer_.field(state.player, protocol_.shape.slot_bits);
      writer_.field(state.sampled_us, kSampledAtBits);
      const std::size_t header_bits = writer_.bit_count();
      write_fields(writer_, layout, layout.all_fields, state.words.data());
      std::uint32_t copies = 0;
      const std::int64_t turn = states_relayed_[state.player]++ + state.player;
      for (const std::uint32_t viewer : viewers_[state.player]) {
        Session& session = *sessions_[viewer];
        if (!is_due(state.player, viewer, turn) || !session.endpoint.has_room(now_ns)) continue;
        session.endpoint.send(now_ns, session.ledger.finish_packet(writer_),
                              {"state of player", state.player, state.player});
        copies += scenario_.is_on_host(viewer) ? 0 : 1;
      }
      ledger.add(Overhead::kStateHeader, copies * header_bits);
      count_field_bits(ledger, protocol_.field_labels[0], layout, layout.all_fields, copies);
    }
  }

  Ring<RelayedState> relayed_;
  /// For each player: the other players who see it.
  std::vector<std::vector<std::uint32_t>> viewers_{scenario_.player_count()};
  std::vector<std::int64_t> states_relayed_ = std::vector<std::int64_t>(scenario_.player_count());
  std::vector<std::uint64_t> newest_state_us_ = std::vector<std::uint64_t>(scenario_.player_count());
};

}  // namespace

std::unique_ptr<Host> make_client_authority(const HostSetup& setup) { return std::make_unique<ClientAuthority>(setup); }

}  // namespace netplay
