#include "harness/snapshot/forwarded_commands.h"

namespace netplay {

void ForwardedCommands::for_each_word(std::size_t command, const auto& use) {
  std::size_t at_bits = command * layout_.bits;
  for (const Field& field : layout_.fields) {
    for (std::uint32_t word = 0; word < field.word_count; ++word) {
      use(words_[field.first_word + word], field.bits_of_word(word), field_.first_word + at_bits / kMaxWordBits,
          at_bits % kMaxWordBits);
      at_bits += field.bits_of_word(word);
    }
  }
}

void ForwardedCommands::write(const InputQueue& queue, const std::vector<double>& last_applied,
                              const CommandCodec& codec, double seconds, Word* player_words) {
  std::fill_n(player_words + field_.first_word, field_.word_count, 0);
  values_ = last_applied;
  for (std::size_t command = 0; command < count_; ++command) {
    if (command < queue.depth())
      codec.unpack(queue.waiting(command).words.data(), words_.data(), values_.data());
    else if (scenario_.prediction.others == CommandGuess::kNeutral)
      values_ = neutral_;
    layout_.quantize(values_.data(), words_.data());
    layout_.synthesize(0, seconds, words_.data());
    for_each_word(command, [&](Word word, unsigned bits, std::size_t index, std::size_t shift) {
      player_words[index] |= (word << shift) & bit_mask(kMaxWordBits);
      if (shift + bits > kMaxWordBits) player_words[index + 1] = word >> (kMaxWordBits - shift);
    });
  }
}

void ForwardedCommands::read(std::size_t nth_player, const Word* player_words) {
  const std::size_t values_each = (count_ + 1) * layout_.value_count;
  const std::size_t first = nth_player * values_each;
  commands_.resize(std::max(commands_.size(), first + values_each));
  for (std::size_t command = 0; command < count_; ++command) {
    for_each_word(command, [&](Word& word, unsigned bits, std::size_t index, std::size_t shift) {
      const Word rest = shift + bits > kMaxWordBits ? player_words[index + 1] << (kMaxWordBits - shift) : 0;
      word = (player_words[index] >> shift | rest) & bit_mask(bits);
    });
    layout_.dequantize(words_.data(), &commands_[first + command * layout_.value_count]);
  }
}

const double* ForwardedCommands::command(std::size_t nth_player, std::size_t step) {
  double* known = &commands_[(nth_player * (count_ + 1) + std::min(step, count_ - 1)) * layout_.value_count];
  const PredictionSettings& settings = scenario_.prediction;
  if (step < count_ || settings.others == CommandGuess::kRepeat) return known;
  const Nanos age_ns = scenario_.rates.time_of_tick(static_cast<std::int64_t>(step + 1 - count_));
  if (settings.others == CommandGuess::kNeutral || age_ns >= settings.decay_ns) return neutral_.data();
  // An analog input decays linearly to zero. A button or other discrete input keeps its value until the decay ends.
  double* guess = known + layout_.value_count;
  for (const Field& field : layout_.game_fields()) {
    const double kept = field.is_continuous() ? 1 - to_seconds(age_ns) / to_seconds(settings.decay_ns) : 1;
    for (std::uint32_t value = field.first_value; value < field.first_value + field.value_count; ++value)
      guess[value] = known[value] * kept;
  }
  layout_.snap(guess, words_.data());
  return guess;
}

}  // namespace netplay
