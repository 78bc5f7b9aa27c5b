#include "netem/formats/tc_options.h"

#include <algorithm>
#include <cmath>

#include "netem/base/error.h"
#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

// A time without a unit is in microseconds.
constexpr std::array<UnitSpellings, 5> kTcTimeUnits{
    {{1e9, "s sec secs"}, {1e6, "ms msec msecs"}, {1e3, "us usec usecs"}, {1e3, ""}, {1, "ns nsec nsecs"}}};

constexpr std::array<UnitSpellings, 9> kTcRatePrefixes{{{1, ""},
                                                        {1e3, "k"},
                                                        {1e6, "m"},
                                                        {1e9, "g"},
                                                        {1e12, "t"},
                                                        {0x1p10, "ki"},
                                                        {0x1p20, "mi"},
                                                        {0x1p30, "gi"},
                                                        {0x1p40, "ti"}}};

bool is_tc_unit(std::string_view word) {
  const bool is_rate =
      (word.ends_with("bit") || word.ends_with("bps")) && find_scale(kTcRatePrefixes, word.substr(0, word.size() - 3));
  return is_rate || find_scale(kTcTimeUnits, word);
}

class TcOptionReader {
 public:
  TcOptionReader(const ShellWords& words, std::vector<std::string>& warnings) : words_(words), warnings_(warnings) {}

  LinkSettings read_netem() {
    settings_.is_netem = true;
    while (next_ < words_.size()) read_option();
    settings_.keeps_order = settings_.bits_per_second > 0;
    check_together();
    return settings_;
  }

  double rate_after(std::string_view name) {
    next_ = static_cast<std::size_t>(std::ranges::find(words_, name) - words_.begin());
    option_ = name;
    return take(name) ? rate() : 0;
  }

 private:
  void read_option() {
    option_ = word();
    if (option_ == "delay" || option_ == "latency") {
      settings_.delay_ns = time();
      if (number_follows()) settings_.jitter_ns = time();
      settings_.jitter_correlation = correlation();
    } else if (option_ == "distribution") {
      read_distribution();
    } else if (option_ == "loss" || option_ == "drop") {
      read_loss();
    } else if (option_ == "duplicate") {
      settings_.duplicate = chance();
    } else if (option_ == "corrupt") {
      settings_.corrupt = chance();
    } else if (option_ == "reorder") {
      settings_.reorder = chance();
    } else if (option_ == "gap") {
      gap_ = whole(0, 1e9);
    } else if (option_ == "rate") {
      read_rate();
    } else if (option_ == "slot") {
      read_slot();
    } else if (option_ == "limit") {
      settings_.queue_packets = whole(1, 4294967295);
    } else if (option_ == "seed") {
      number();
      warnings_.emplace_back("its seed is not used; --seed sets all random numbers here");
    } else if (option_ == "ecn") {
      warnings_.emplace_back("ecn is ignored: it marks only ECN-capable packets, so these are still dropped");
    } else {
      throw InputError("{} is not an option of netem; {}", quote(option_), suggest(option_, netem_option_names()));
    }
  }

  void read_distribution() {
    const std::vector<std::string> shapes{"uniform", "normal", "pareto", "paretonormal"};
    const std::string& name = word();
    const auto found = std::ranges::find(shapes, name);
    if (found == shapes.end()) refuse(suggest(name, shapes));
    settings_.jitter_shape = static_cast<JitterShape>(found - shapes.begin());
  }

  void read_loss() {
    settings_.loss = {};
    settings_.gilbert_elliott.reset();
    settings_.four_state.reset();
    if (take("gemodel")) {
      take("p");
      GilbertElliott& model = settings_.gilbert_elliott.emplace(GilbertElliott{.to_bad = percentage()});
      model.to_good = percentage_or("r", 1 - model.to_bad);
      model.loss_when_bad = percentage_or("1-h", 1);
      model.loss_when_good = percentage_or("1-k", 0);
    } else if (take("state")) {
      take("p13");
      FourState& model = settings_.four_state.emplace(FourState{.p13 = percentage()});
      model.p31 = percentage_or("p31", 1 - model.p13);
      model.p32 = percentage_or("p32", 0);
      model.p23 = percentage_or("p23", 1);
      model.p14 = percentage_or("p14", 0);
    } else {
      take("random");
      settings_.loss = chance();
    }
  }

  double rate() {
    const NumberAndUnit quantity = number();
    const bool bytes = quantity.unit.ends_with("bps");
    const bool has_unit = bytes || quantity.unit.ends_with("bit");
    const std::optional<double> scale =
        find_scale(kTcRatePrefixes, quantity.unit.substr(0, quantity.unit.size() - (has_unit ? 3 : 0)));
    if (!scale || has_unit == quantity.unit.empty()) refuse("write a rate like 256kbit or 2mbit");
    const double bits_per_second = quantity.number * *scale * (bytes ? 8 : 1);
    if (bits_per_second != 0 && (bits_per_second < 8 || bits_per_second > 1e14)) refuse("use 8bit to 100tbit");
    if (bytes || !has_unit) {
      warnings_.push_back(fmt::format("rate {} means {} a second to tc, which is {}; write kbit or mbit for bits",
                                      last_word(), bytes ? "bytes" : "bits",
                                      format_quantity(bits_per_second, Dimension::kBitsPerSecond)));
    }
    return bits_per_second;
  }

  void read_rate() {
    settings_.bits_per_second = rate();
    if (take("packetoverhead") || number_follows()) settings_.packet_overhead_bytes = whole(-65535, 65535);
    if (take("cellsize") || number_follows()) settings_.cell_bytes = whole(0, 65535);
    if (take("celloverhead") || number_follows()) settings_.cell_overhead_bytes = whole(-65535, 65535);
  }

  void read_slot() {
    if (!take("distribution")) {
      settings_.slot_max_ns = settings_.slot_min_ns = time();
      if (number_follows()) settings_.slot_max_ns = time();
      if (settings_.slot_max_ns < settings_.slot_min_ns) refuse("the longest wait comes second");
      if (!take("packets") && !take("bytes")) return;
    }
    refuse("only slot MIN [MAX] is modelled");
  }

  void check_together() {
    if (settings_.reorder.probability > 0 && settings_.delay_ns == 0)
      throw InputError("reorder needs a delay for the chosen packets to skip; add one, as tc requires");
    if (gap_ > 0 && settings_.reorder.probability == 0) throw InputError("gap needs reorder; add it, as tc requires");
    settings_.reorder_gap = std::max<std::int64_t>(gap_, 1);
    if (settings_.jitter_shape != JitterShape::kUniform && (settings_.delay_ns == 0 || settings_.jitter_ns == 0))
      throw InputError("distribution needs a delay and a jitter, as in 'delay 50ms 10ms distribution normal'");
    if (settings_.slot_max_ns > 0 && settings_.jitter_ns > 0)
      throw InputError(
          "slot with jitter is not modelled, as the kernel's reordering would be lost; keep one of them. "
          "After a tc change, an earlier slot is still there unless the change says 'slot 0'");
  }

  Nanos time() {
    const NumberAndUnit quantity = number();
    const std::optional<double> scale = find_scale(kTcTimeUnits, quantity.unit);
    if (!scale) refuse("write a time like 50ms");
    if (quantity.number < 0 || quantity.number * *scale > 10e9) refuse("use 0ms to 10s");
    if (quantity.unit.empty() && quantity.number != 0) {
      warnings_.push_back(
          fmt::format("{0} {1} has no unit, which versions of tc read differently; it is taken as "
                      "{1} microseconds, so write {1}ms if you meant that",
                      option_, quantity.number));
    }
    return round_to_whole(quantity.number * *scale);
  }

  /// Reads a percentage, and returns it as a fraction from 0 to 1.
  double percentage() {
    const NumberAndUnit quantity = number();
    const bool signed_apart = quantity.unit.empty() && take("%");
    if ((!quantity.unit.empty() && quantity.unit != "%") || quantity.number < 0 || quantity.number > 100)
      refuse("write a percentage from 0% to 100%");
    if (quantity.unit.empty() && !signed_apart && quantity.number != 0)
      warnings_.push_back(fmt::format("in {0}, a bare {1} is a percent to tc: {1}%", option_, quantity.number));
    return quantity.number / 100;
  }

  /// Reads an optional percentage, which `tc qdisc show` prints after `label`. Returns `absent` if there is none.
  double percentage_or(std::string_view label, double absent) {
    return take(label) || number_follows() ? percentage() : absent;
  }

  double correlation() {
    const double mix = number_follows() ? percentage() : 0;
    if (mix == 0) return 0;
    if (option_ == "delay" || option_ == "latency") {
      warnings_.emplace_back("the correlation on delay has almost no effect in Linux, and netplay does the same");
      return mix;
    }
    const bool on_loss = option_ == "loss" || option_ == "drop";
    warnings_.push_back(fmt::format(
        "the correlation on {} mixes each draw with the last, which pulls draws toward the middle; {}", option_,
        on_loss ? "a small percentage loses far fewer packets than it says, so for bursts of loss use burst, or loss "
                  "gemodel"
                : "the actual rate will differ from the one given"));
    return mix;
  }

  Chance chance() {
    const double first = percentage();
    return {first, correlation()};
  }

  std::int64_t whole(double min, double max) {
    const NumberAndUnit quantity = number();
    if (!quantity.unit.empty() || quantity.number != std::floor(quantity.number) || quantity.number < min ||
        quantity.number > max) {
      refuse(fmt::format("write a whole number from {:.0f} to {:.0f}", min, max));
    }
    return static_cast<std::int64_t>(quantity.number);
  }

  NumberAndUnit number() {
    const std::optional<NumberAndUnit> quantity = split_quantity(word());
    if (!quantity) refuse("a number belongs there");
    if (quantity->unit.empty() && next_ < words_.size() && is_tc_unit(words_[next_])) {
      throw InputError("{} has a space before its unit, which tc does not allow; write {}",
                       quote(last_word() + " " + words_[next_]), quote(last_word() + words_[next_]));
    }
    return *quantity;
  }

  const std::string& word() {
    if (next_ == words_.size()) throw InputError("{} needs a value after it", option_);
    if (words_[next_].find_first_of("$`") != std::string::npos)
      throw InputError("{} is a shell variable, which is not expanded here; write its value", quote(words_[next_]));
    return words_[next_++];
  }
  const std::string& last_word() const { return words_[next_ - 1]; }
  bool number_follows() const { return next_ < words_.size() && split_quantity(words_[next_]).has_value(); }
  bool take(std::string_view wanted) {
    if (next_ == words_.size() || words_[next_] != wanted) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void refuse(std::string_view advice) const {
    throw InputError("{} cannot take {}; {}", option_, quote(last_word()), advice);
  }

  const ShellWords& words_;
  std::vector<std::string>& warnings_;
  std::size_t next_ = 0;
  std::string option_;
  std::int64_t gap_ = 0;
  LinkSettings settings_;
};

}  // namespace

const std::vector<std::string>& netem_option_names() {
  static const std::vector<std::string> names{"delay",     "latency", "distribution", "loss", "drop",
                                              "duplicate", "corrupt", "reorder",      "gap",  "rate",
                                              "slot",      "limit",   "seed",         "ecn"};
  return names;
}

LinkSettings read_netem_options(const ShellWords& options, std::vector<std::string>& warnings) {
  return TcOptionReader(options, warnings).read_netem();
}

double read_rate_option(const ShellWords& options, std::string_view name, std::vector<std::string>& warnings) {
  return TcOptionReader(options, warnings).rate_after(name);
}

}  // namespace netplay
