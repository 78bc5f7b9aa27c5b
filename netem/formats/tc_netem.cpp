// Turns a tree of qdiscs into the link settings for a packet that passes through the tree's netem.

#include "netem/formats/readers.h"

#include <algorithm>
#include <functional>

#include "netem/base/error.h"
#include "netem/formats/tc_script.h"
#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxTcDepth = 16;
/// A node followed by its ancestors, up to the root.
using TcPath = std::vector<const TcNode*>;

std::string place_name(const TcNode& node) {
  return printable((node.device.empty() ? "" : "dev " + node.device + " ") +
                   (node.parent == "root" ? "root" : "parent " + node.parent));
}

bool has_rate(const TcNode& node) {
  constexpr std::array kRates{"rate", "bandwidth", "maxrate", "m2"};
  return !node.is_netem() && std::ranges::find_first_of(node.options, kRates) != node.options.end();
}

bool passes_default_class(const TcPath& path) {
  for (const TcNode* qdisc : path) {
    const auto name = std::ranges::find(qdisc->options, "default");
    if (qdisc->options.end() - name < 2) continue;
    const std::string id = tc_id(qdisc->id + name[1]);
    if (std::ranges::any_of(path, [&](const TcNode* node) { return node->id == id; })) return true;
  }
  return false;
}

/// The kernel gives each netem a seed of its own.
ShellWords without_seed(ShellWords options) {
  const auto seed = std::ranges::find(options, "seed");
  if (options.end() - seed >= 2) options.erase(seed, seed + 2);
  return options;
}

class TcTree {
 public:
  explicit TcTree(std::string_view text) : nodes_(read_tc_script(text, warnings_)) {
    for (const TcNode& node : nodes_) {
      TcPath& path = paths_.emplace_back();
      for (const TcNode* at = &node; at != nullptr; at = parent_of(*at, nodes_)) {
        if (path.size() == kMaxTcDepth)
          throw InputError("its qdiscs and classes are nested in a circle, or more than {} deep", kMaxTcDepth);
        path.push_back(at);
      }
    }
  }

  ParsedNetem link() {
    const TcNode& first = *std::ranges::find_if(nodes_, &TcNode::is_netem);
    LinkSettings settings = read_netem_options(first.options, warnings_);
    const double shaped_bits_per_second = shaped_rate(first);
    for (const TcNode& other : nodes_) {
      if (!other.is_netem() || &other == &first) continue;
      if (without_seed(other.options) != without_seed(first.options) || shaped_rate(other) != shaped_bits_per_second) {
        throw InputError("it holds more than one netem, and those at {} and at {} differ; give one", place_name(first),
                         place_name(other));
      }
    }
    if (shaped_bits_per_second > 0) shape(settings, shaped_bits_per_second);
    for (const TcNode& node : nodes_) {
      if (!has_rate(node) || has_item(counted_, &node)) continue;
      warnings_.push_back(fmt::format("the rate of {} at {} is left out, as {}", quote(node.kind), place_name(node),
                                      is_modelled(node) ? "netem's packets do not pass it"
                                                        : "only tbf and htb are modelled; give it as --bandwidth"));
    }
    return {settings, warnings_};
  }

 private:
  static bool is_modelled(const TcNode& node) { return node.kind == "tbf" || node.kind == "htb"; }

  void shape(LinkSettings& settings, double bits_per_second) {
    if (settings.bits_per_second > 0 && settings.bits_per_second <= bits_per_second) return;
    settings.bits_per_second = bits_per_second;
    settings.packet_overhead_bytes = settings.cell_bytes = settings.cell_overhead_bytes = 0;
    warnings_.push_back(
        fmt::format("the shaper's {} is the link's bandwidth; its burst, overhead and queue in bytes or time are not "
                    "modelled, and netem's limit of {} packets is the queue",
                    format_quantity(bits_per_second, Dimension::kBitsPerSecond), settings.queue_packets));
  }

  /// The paths through the tree that a packet may take if it passes through this netem.
  std::vector<TcPath> ways_through(const TcNode& netem) const {
    std::vector<TcPath> ways;
    for (const TcPath& path : paths_) {
      const auto holds = [&](const TcPath& other) { return other.size() > 1 && other[1] == path[0]; };
      // A root netem is above everything else on its device, even if the handles do not show that.
      const bool is_inside = has_item(path, &netem) || (netem.parent == "root" && !path[0]->is_netem() &&
                                                        path[0]->shares_device_with(netem) && is_modelled(*path[0]));
      if (is_inside && std::ranges::none_of(paths_, holds)) ways.push_back(path);
    }
    if (std::ranges::any_of(ways, passes_default_class)) std::erase_if(ways, std::not_fn(passes_default_class));
    return ways;
  }

  /// The lowest rate, in bits per second, to which tbf or htb limits this netem's packets, or 0 if neither does.
  double shaped_rate(const TcNode& netem) {
    std::vector<double> rates;
    for (TcPath& way : ways_through(netem)) {
      if (std::ranges::count_if(way, &TcNode::is_netem) > 1)
        throw InputError("it holds more than one netem, one inside another, which is not modelled; join their options");
      // Every packet of a device passes its root, whose handle a pasted line may lack.
      for (const TcNode& node : nodes_)
        if (node.kind == "tbf" && node.parent == "root" && node.shares_device_with(netem)) way.push_back(&node);
      if (const double rate = lowest_rate_on(way); rate > 0) rates.push_back(rate);
    }
    if (std::ranges::adjacent_find(rates, std::not_equal_to()) != rates.end())
      throw InputError("it has several classes or shapers at different rates, and no default to choose by; keep one");
    return rates.empty() ? 0 : rates[0];
  }

  double lowest_rate_on(const TcPath& way) {
    double least = 0;
    for (const TcNode* node : way) {
      if (!is_modelled(*node)) continue;
      counted_.push_back(node);
      const double rate = rate_of(*node, way);
      if (rate > 0 && (least == 0 || rate < least)) least = rate;
    }
    return least;
  }

  double rate_of(const TcNode& node, const TcPath& way) {
    if (node.kind == "htb" && !node.is_class) {
      if (std::ranges::none_of(way, &TcNode::is_class))
        warnings_.emplace_back("htb's rate is in a class that is not given, so it is left out; add `tc class show`");
      return 0;
    }
    const double rate = read_rate_option(node.options, "rate", warnings_);
    if (rate == 0) throw InputError("{} needs a rate, as in 'rate 1mbit'", node.kind);
    // A class borrows up to its ceil from the class above it, which has no other traffic here.
    const TcNode* parent = parent_of(node, nodes_);
    const bool borrows = node.is_class && parent != nullptr && parent->is_class;
    const double ceil = borrows ? read_rate_option(node.options, "ceil", warnings_) : 0;
    return ceil > 0 ? ceil : rate;
  }

  std::vector<std::string> warnings_;
  std::vector<TcNode> nodes_;
  std::vector<TcPath> paths_;
  TcPath counted_;
};

}  // namespace

ParsedNetem parse_netem(std::string_view text) { return TcTree(text).link(); }

}  // namespace netplay
