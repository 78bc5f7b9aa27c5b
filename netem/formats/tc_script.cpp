#include "netem/formats/tc_script.h"

#include <algorithm>
#include <span>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxTcNodes = 256;
using WordSpan = std::span<const std::string>;

/// Returns "qdisc", "class" or "filter" if word `at` names one, or else "". Directly after `tc` it may be abbreviated.
std::string_view tc_object_at(WordSpan words, std::size_t at) {
  const bool follows_tc = at > 0 && (words[at - 1] == "tc" || words[at - 1].ends_with("/tc"));
  for (const std::string_view object : {"qdisc", "class", "filter"})
    if (follows_tc ? object.starts_with(words[at]) : object == words[at]) return object;
  return "";
}

/// Joins lines that were wrapped to their command, and leaves out messages and the statistics of `tc -s`.
std::vector<ShellWords> unwrapped(std::vector<ShellWords> commands) {
  std::vector<ShellWords> whole;
  bool in_statistics = false;
  for (ShellWords& words : commands) {
    const std::string& first = words[0];
    const bool is_tc = has_item(words, "qdisc") || has_item(words, "class") || has_item(words, "tc");
    in_statistics = (in_statistics || first == "sent") && !is_tc;
    if (in_statistics || is_listed(first, "echo printf")) continue;
    const bool goes_on = !is_tc && (is_listed(first, "netem root parent handle burst ceil") ||
                                    has_item(netem_option_names(), first) || (first[0] >= '0' && first[0] <= '9'));
    if (goes_on && !whole.empty() && (first != "netem" || !has_item(whole.back(), "netem")))
      whole.back().insert(whole.back().end(), words.begin(), words.end());
    else
      whole.push_back(std::move(words));
  }
  return whole;
}

class TcScriptReader {
 public:
  explicit TcScriptReader(std::vector<std::string>& warnings) : warnings_(warnings) {}

  void read_command(WordSpan words) {
    std::vector<std::size_t> starts;
    machine_.clear();
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (!tc_object_at(words, at).empty()) starts.push_back(at);
      if (at > 0 && is_listed(words[at - 1], "exec ssh -n -netns")) machine_ = " in " + words[at];
    }
    if (starts.empty()) read_without_tc(words);
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const std::size_t end = index + 1 < starts.size() ? starts[index + 1] : words.size();
      read_statement(tc_object_at(words, starts[index]), words.first(end).subspan(starts[index] + 1));
    }
  }

  std::vector<TcNode> finish() {
    if (has_netem(nodes_)) return std::move(nodes_);
    if (before_removal_.empty()) throw InputError("that has no netem in it; for a rate alone, use --bandwidth");
    warnings_.emplace_back("the script removes its netem at the end, so the link is what was in place before that");
    return std::move(before_removal_);
  }

 private:
  static bool has_netem(const std::vector<TcNode>& nodes) { return std::ranges::any_of(nodes, &TcNode::is_netem); }

  static bool is_same(const TcNode& a, const TcNode& b) { return !a.id.empty() && a.id == b.id; }

  void read_without_tc(WordSpan words) {
    if (has_item(words, "netem"))
      read_statement("qdisc", words);
    else if (!is_listed(words[0], "true set $") && words[0].find('=') == std::string::npos)
      warnings_.push_back(quote(join(words, " ")) + " is not a tc command, and is passed over");
  }

  /// Stores the device, parent and handle in `node`, and returns the remaining words.
  ShellWords read_place(WordSpan words, TcNode& node) {
    ShellWords rest;
    for (std::size_t at = 0; at < words.size() && !is_listed(words[at], "tc sudo sent"); ++at) {
      const std::string& word = words[at];
      const bool has_value = at + 1 < words.size();
      if (word == "dev" && has_value)
        device_ = words[++at] + machine_;
      else if (word == "parent" && has_value)
        node.parent = tc_id(words[++at]);
      else if (is_listed(word, "handle classid") && has_value)
        node.id = tc_id(words[++at]);
      else if (is_listed(word, "refcnt leaf"))
        ++at;
      else if (is_listed(word, "root ingress clsact"))
        node.parent = word;
      else if (word.find(':') != std::string::npos && rest.size() == 1)
        node.id = tc_id(word);
      else
        rest.push_back(word);
    }
    // `tc qdisc show dev eth0` does not name the device again.
    node.device = device_;
    std::erase_if(node.device, [](char letter) { return letter == '{' || letter == '}'; });
    return rest;
  }

  void read_statement(std::string_view object, WordSpan words) {
    if (object == "filter") {
      warnings_.emplace_back("filters, and the rates that they police, are not modelled; every packet goes to netem");
      return;
    }
    TcNode node;
    node.is_class = object == "class";
    node.parent.clear();
    const ShellWords rest = read_place(words, node);
    const auto verb_is = [&](std::string_view verb) { return !rest.empty() && verb.starts_with(rest[0]); };
    const bool changes = verb_is("change") || verb_is("replace");
    node.was_shown = !changes && !verb_is("add");
    if (node.parent.empty() && (node.id.empty() || node.was_shown)) node.parent = "root";
    if (verb_is("delete")) {
      // A delete command that lists netem's options shows what the link was.
      if (const auto netem = std::ranges::find(rest, "netem"); rest.end() - netem > 1 && before_removal_.empty()) {
        TcNode& removed = before_removal_.emplace_back(node);
        removed.kind = *netem;
        removed.options.assign(netem + 1, rest.end());
      }
      remove_if_there(node);
      return;
    }
    auto kind = std::ranges::find(rest, "netem");
    if (kind == rest.end() && !rest.empty()) kind = rest.begin() + (node.was_shown ? 0 : 1);
    if (kind == rest.end() || verb_is("show") || verb_is("list") || verb_is("ls")) return;
    node.kind = *kind;
    node.options.assign(kind + 1, rest.end());
    if (has_item(node.options, "netem")) throw InputError("one command holds more than one netem; give one");
    // `tc class show` also lists the one class of these, and the kernel's own qdiscs have no handle.
    if (node.is_class ? is_listed(node.kind, "netem tbf") : node.id == ":" && node.kind != "netem") return;
    place(std::move(node), changes, verb_is("replace"));
  }

  std::vector<TcNode>::iterator find_place_of(const TcNode& node) {
    return std::ranges::find_if(nodes_, [&](const TcNode& other) {
      const bool by_id = node.is_class || node.parent.empty();
      return other.is_class == node.is_class && other.device == node.device &&
             (by_id ? other.id == node.id : other.parent == node.parent);
    });
  }

  /// `replace` changes the qdisc that is there, unless it gives another handle. Linux's own handles start at 8001.
  static bool gives_new_handle(const TcNode& old, const TcNode& node) {
    const bool may_be_the_kernels = old.id.empty() && node.id.size() == 5 && node.id[0] >= '8';
    return !node.id.empty() && node.id != old.id && !may_be_the_kernels;
  }

  void place(TcNode node, bool changes, bool replaces) {
    if (nodes_.size() == kMaxTcNodes) throw InputError("it is over the limit of {} qdiscs and classes", kMaxTcNodes);
    const auto old = find_place_of(node);
    // If two qdiscs are added at the same place, both are kept, so that neither is dropped silently.
    const bool follows_on =
        old != nodes_.end() && (changes || old->was_shown != node.was_shown || (node.was_shown && is_same(*old, node)));
    const bool stays = follows_on && old->kind == node.kind && !(replaces && gives_new_handle(*old, node));
    if (stays && (changes || node.was_shown)) node.netem_state = old->netem_state;
    // Bare netem arguments have no verb either, but only `tc qdisc show` prints a handle without a verb.
    if (node.is_netem() && node.was_shown && !node.id.empty())
      node.options = node.netem_state.show(node.options);
    else if (node.is_netem())
      node.options = node.netem_state.change(node.options, warnings_);

    if (follows_on) node.parent = old->parent;
    if (node.parent.empty()) node.parent = "root";
    if (stays) {
      if (!old->id.empty()) node.id = old->id;
      *old = std::move(node);
      return;
    }
    if (follows_on) remove_if_there(node);
    nodes_.push_back(std::move(node));
  }

  /// Removes the node at this node's place, and all of its descendants.
  void remove_if_there(const TcNode& node) {
    const auto old = find_place_of(node);
    if (old == nodes_.end()) return;
    if (has_netem(nodes_)) before_removal_ = nodes_;
    const TcNode gone = std::move(*old);
    nodes_.erase(old);
    if (gone.parent == "root" && !gone.is_class)
      std::erase_if(nodes_, [&](const TcNode& other) { return other.device == gone.device; });
    for (std::vector<std::string> ids{gone.id}; !ids.empty();) {
      const std::string id = std::move(ids.back());
      ids.pop_back();
      std::erase_if(nodes_, [&](const TcNode& other) {
        const bool is_held =
            other.device == gone.device && (other.parent == id || (id.ends_with(':') && other.parent.starts_with(id)));
        if (is_held) ids.push_back(other.id);
        return is_held;
      });
    }
  }

  std::vector<std::string>& warnings_;
  std::vector<TcNode> nodes_;
  std::vector<TcNode> before_removal_;
  std::string device_;
  std::string machine_;  ///< Each host and network namespace has an eth0 of its own.
};

bool any_has_word(const std::vector<ShellWords>& commands, std::string_view word) {
  return std::ranges::any_of(commands, [&](const ShellWords& words) { return has_item(words, word); });
}

}  // namespace

std::string tc_id(std::string_view text) {
  if (text == "root") return "root";
  const auto plain = [](std::string_view digits) {
    if (digits.starts_with("0x")) digits.remove_prefix(2);
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
  };
  const std::vector<std::string_view> halves = split(text, ':');
  return fmt::format("{}:{}", plain(halves[0]), halves.size() > 1 ? plain(halves[1]) : "");
}

const TcNode* parent_of(const TcNode& node, const std::vector<TcNode>& nodes) {
  for (const std::string& id : {node.parent, node.parent.substr(0, node.parent.find(':') + 1)}) {
    for (const TcNode& other : nodes)
      if (!id.empty() && other.id == id && other.device == node.device && &other != &node) return &other;
  }
  return nullptr;
}

std::vector<TcNode> read_tc_script(std::string_view text, std::vector<std::string>& warnings) {
  const std::string lower = lower_case(text);
  std::vector<ShellWords> commands = shell_commands(lower, false);
  const bool has_arguments = !commands.empty() && has_item(netem_option_names(), commands[0][0]);
  if (!has_arguments && !any_has_word(commands, "netem")) commands = shell_commands(lower, true);
  if (commands.empty()) throw InputError("it is empty; write it like 'delay 50ms 10ms loss 1%'");
  if (!any_has_word(commands, "netem") && !any_has_word(commands, "qdisc") && !any_has_word(commands, "tc")) {
    ShellWords arguments{"netem"};
    for (const ShellWords& words : commands) arguments.insert(arguments.end(), words.begin(), words.end());
    commands = {arguments};
  } else if (has_arguments) {
    commands[0].insert(commands[0].begin(), "netem");
  }
  TcScriptReader reader(warnings);
  for (const ShellWords& words : unwrapped(std::move(commands))) reader.read_command(words);
  return reader.finish();
}

}  // namespace netplay
