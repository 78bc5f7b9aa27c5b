#include "harness/peer/peer.h"

#include "harness/world/make_bot.h"

namespace netplay {

Peer::Peer(const Protocol& protocol, std::uint64_t seed, std::uint32_t player, std::span<Endpoint* const> ends,
           Ledger& ledger, Watcher& watcher)
    : scenario_(protocol.scenario),
      player_(player),
      watcher_(watcher),
      clock_(seed, player, scenario_.group_of(player).clock_skew),
      ticks_(clock_, Random(seed, "tick phase", player), 0, scenario_.rates.tick_hz),
      frames_(scenario_, clock_, seed, player, 0),
      bot_(make_bot(scenario_, seed, player)),
      synthesis_key_(derive_seed(seed, "client field contents", player)),
      world_(scenario_, seed),
      last_words_(layout_.word_count),
      shown_ticks_(ends.size(), -1),
      smoothing_offsets_(scenario_.schema.slot_count()),
      scratch_values_(layout_.value_count) {
  for (std::uint32_t other = 0; other < ends.size(); ++other)
    stream_of_player_.push_back(
        other == player ? streams_.end()
                        : streams_.emplace(streams_.end(), other, InputStream(protocol, *ends[other], ledger)));
  world_.save_into(at(confirmed_tick_).state, settings_.window_ticks > 0);
}

Peer::Tick& Peer::at(std::int64_t tick) {
  while (confirmed_tick_ + std::ssize(history_) <= tick)
    refill(history_.recycle_back().inputs, neutral_inputs_.data(), neutral_inputs_.size());
  return history_[static_cast<std::size_t>(tick - confirmed_tick_)];
}

std::int64_t Peer::newest_received_tick() const {
  std::int64_t tick = kNever;
  for (const auto& [other, stream] : streams_) tick = std::min(tick, stream.received_tick());
  return tick;
}

void Peer::store_input(std::int64_t tick, std::uint32_t player, const double* values) {
  const std::span input(values, layout_.value_count);
  double* stored = input_at(tick, player);
  if (tick <= present_tick_ && !std::ranges::equal(input, std::span(stored, layout_.value_count)))
    first_wrong_tick_ = std::min(first_wrong_tick_, tick);
  std::ranges::copy(input, stored);
}

void Peer::store_input(std::int64_t tick, std::uint32_t player, const Word* words) {
  layout_.dequantize(words, scratch_values_.data());
  store_input(tick, player, scratch_values_.data());
}

void Peer::drop(const Peer& leaver) {
  const Streams::iterator stream = stream_of_player_[leaver.player_];
  const OwnInputs& inputs = leaver.own_;
  std::int64_t tick = stream->second.received_tick() + 1;
  for (; tick <= inputs.newest_tick(); ++tick)
    store_input(tick, leaver.player_, inputs.inputs[static_cast<std::size_t>(tick - inputs.first_tick)].words.data());
  for (; tick <= present_tick_; ++tick) store_input(tick, leaver.player_, neutral_inputs_.data());
  streams_.erase(stream);
}

void Peer::receive(std::uint32_t sender, Nanos now_ns, Bytes message) {
  const auto take = [&](std::int64_t tick, const Word* words) { store_input(tick, sender, words); };
  InputStream& stream = stream_of_player_[sender]->second;
  // std::cref keeps std::function from allocating.
  stream.receive(clock_.read(now_ns), message, own_.newest_tick(), std::cref(take));
  if (stream.round_trip().known()) watcher_.round_trip_estimated(player_, stream.round_trip().smoothed_ns());
}

std::int64_t Peer::tick(Nanos now_ns) {
  ticks_.skip_missed(now_ns);
  const std::int64_t depth = first_wrong_tick_ <= present_tick_ ? roll_back(now_ns) : 0;
  const bool waits = ticks_to_wait_ > 0;
  if (waits) --ticks_to_wait_;
  // Rollback libraries refuse an input while the prediction window is full. Lockstep must send its input before it
  // waits for the others, or peers with no input delay would deadlock.
  const bool takes_input =
      settings_.window_ticks == 0 || present_tick_ < newest_received_tick() + settings_.window_ticks;
  if (!waits && takes_input && own_.newest_tick() <= present_tick_ + settings_.input_delay_ticks) sample_input(now_ns);
  if (send_limiter_.should_send_this_tick(scenario_.rates))
    for (auto& [other, stream] : streams_) stream.send(now_ns, clock_.read(now_ns), own_, writer_);
  if (waits || present_tick_ >= newest_received_tick() + settings_.window_ticks) {
    const auto last =
        std::ranges::min_element(streams_, {}, [](const auto& each) { return each.second.received_tick(); });
    watcher_.tick_stalled(player_, last != streams_.end() ? last->first : player_);
  } else {
    simulate(++present_tick_, false);
    watcher_.tick_advanced(player_, now_ns, world_, smoothing_offsets_[player_]);
    if (settings_.time_sync) sync_time();
  }
  shown_ticks_[player_] = present_tick_;
  for (const auto& [other, stream] : streams_) shown_ticks_[other] = std::min(present_tick_, stream.received_tick());
  return depth;
}

void Peer::sample_input(Nanos now_ns) {
  const EntityTable& table = world_.table();
  double* values = input_at(own_.newest_tick() + 1, player_);
  std::fill_n(values, layout_.value_count, 0);
  const std::span state(table.values(player_), scenario_.schema.player().layout.value_count);
  bot_->think({now_ns, table.position(player_), state, seen_}, {values, layout_.value_count});
  OwnInputs::Input& input = own_.inputs.recycle_back();
  input.words.resize(layout_.word_count);
  layout_.snap(values, input.words.data());
  layout_.synthesize(synthesis_key_, to_seconds(now_ns), input.words.data());
  input.changed = 0;
  for (const Field& field : layout_.fields) {
    for (std::uint32_t word = field.first_word; word < field.first_word + field.word_count; ++word)
      if (std::exchange(last_words_[word], input.words[word]) != input.words[word])
        input.changed |= layout_.mask_of(field);
  }
  watcher_.input_sampled(player_, now_ns, values);
}

void Peer::simulate(std::int64_t tick, bool replaying) {
  Tick& entry = at(tick);
  for (const auto& [other, stream] : streams_)
    if (stream.received_tick() < tick)
      std::copy_n(input_at(tick - 1, other), layout_.value_count, input_at(tick, other));
  world_.simulate(tick, entry.inputs.data(), replaying);
  world_.save_into(entry.state, settings_.window_ticks > 0);
}

std::int64_t Peer::roll_back(Nanos now_ns) {
  const std::int64_t first = std::exchange(first_wrong_tick_, kNever);
  std::swap(before_rollback_, at(present_tick_).state);
  world_.load(at(first - 1).state);
  for (std::int64_t tick = first; tick <= present_tick_; ++tick) simulate(tick, true);
  const WorldState& after = at(present_tick_).state;
  for (std::size_t slot = 0; slot < smoothing_offsets_.size(); ++slot) {
    const Placement& before = before_rollback_.placements[slot];
    if (both_have_positions(before, after.placements[slot]))
      frames_.add_correction(smoothing_offsets_[slot], after.placements[slot].position - before.position);
  }
  const std::int64_t depth = present_tick_ - first + 1;
  watcher_.rolled_back(player_, now_ns, depth, before_rollback_, after);
  return depth;
}

void Peer::sync_time() {
  constexpr double kMinLeadToWaitTicks = 3;  // A smaller lead may be only jitter, or the phase of the two clocks.
  double lead_ticks = 0;
  for (auto& [other, stream] : streams_) {
    stream.sample_lead(own_.newest_tick());
    lead_ticks = std::max(lead_ticks, stream.mean_lead_ticks());
  }
  if (lead_ticks < kMinLeadToWaitTicks || present_tick_ < next_sync_tick_) return;
  ticks_to_wait_ = round_to_whole(lead_ticks);
  // Do not wait again until this lead has left the moving average.
  next_sync_tick_ = present_tick_ + std::max(settings_.sync_interval_ticks, settings_.sync_average_ticks);
}

void Peer::confirm(Nanos now_ns) {
  for (const std::int64_t newest = std::min(present_tick_, newest_received_tick()); confirmed_tick_ < newest;) {
    history_.pop_front();
    ++confirmed_tick_;
    watcher_.tick_confirmed(player_, now_ns, history_.front().state);
  }
  std::int64_t acknowledged_tick = own_.newest_tick();
  for (const auto& [other, stream] : streams_)
    acknowledged_tick = std::min(acknowledged_tick, stream.acknowledged_tick());
  for (; own_.first_tick <= acknowledged_tick; ++own_.first_tick) own_.inputs.pop_front();
}

void Peer::draw(Nanos now_ns) {
  frames_.advance(now_ns);
  watcher_.peer_frame_drawn(player_, now_ns, shown_ticks_, smoothing_offsets_[player_]);
  seen_.clear();
  for (std::uint32_t slot = 0; slot < smoothing_offsets_.size(); ++slot) {
    const Placement& place = world_.table().placements()[slot];
    const Kind& kind = scenario_.schema.kind_at(slot);
    if (slot != player_ && place.generation != 0 && kind.position.exists())
      seen_.push_back(
          {place.position + smoothing_offsets_[slot], slot, place.generation, kind.first_slot == 0, kind.compensated});
    frames_.decay(smoothing_offsets_[slot]);
  }
}

}  // namespace netplay
