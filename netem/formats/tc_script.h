#pragma once

#include "netem/formats/tc_options.h"

namespace netplay {

/// A qdisc or a class in a tc configuration. `parent` and `id` are normalized by `tc_id`.
struct TcNode {
  bool is_class = false;        ///< True for a tc class, and false for a qdisc.
  bool was_shown = false;       ///< The node is from `tc ... show` or bare options, not add, change or replace.
  std::string device;           ///< The device, if any: "eth0", or "eth0 in ns1" for a namespace or ssh host.
  std::string parent = "root";  ///< The id of the qdisc or class above this node, or "root".
  std::string id;               ///< A qdisc's handle or a class's id, such as "1:". Empty if the text gives none.
  std::string kind;             ///< tc's name for the node's type, such as "netem", "tbf" or "htb".
  ShellWords options;           ///< The words after `kind`. For netem, also those kept from earlier commands.
  NetemState netem_state;       ///< What a later `tc change` of this netem would keep.

  bool is_netem() const { return kind == "netem" && !is_class; }
  bool shares_device_with(const TcNode& other) const {  ///< A node that names no device matches any device.
    return device == other.device || device.empty() || other.device.empty();
  }
};

/// Normalizes a handle or a class id: "1:0" becomes "1:", and "0x1:0a" becomes "1:a".
std::string tc_id(std::string_view text);

/// The node in `nodes`, on the same device, that `node.parent` names, or else the qdisc of that class id. Null if none.
const TcNode* parent_of(const TcNode& node, const std::vector<TcNode>& nodes);

/// Returns the qdiscs and classes that exist after pasted tc commands, in the output of `tc ... show`, or for bare
/// netem arguments. At least one of them is a netem. Throws InputError.
std::vector<TcNode> read_tc_script(std::string_view text, std::vector<std::string>& warnings);

}  // namespace netplay
