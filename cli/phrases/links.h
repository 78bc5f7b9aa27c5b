#pragma once

#include "cli/phrases/units.h"
#include "harness/result/parts.h"

namespace netplay {

/// Describes one direction's link settings, as in "4g: delay 40ms, jitter 20ms, loss 2%".
std::string link_as_configured(const Json& keys);
/// Describes a whole link's settings, as "down ...; up ..." if each direction has its own.
std::string both_directions_as_configured(const Json& link);
const Json& link_of_group(const ResolvedScenario& scenario, std::size_t group);  ///< Its own, or else the scenario's.
/// Describes what one direction did: the mean delay, its range and the losses, as in "40.4 ms (20 to 60), loss 3.75%".
std::string link_as_measured(const LinkFigures& link);
/// Such as "TCP connections: 3 opened, 0 closed and 1 reset." Empty if the figures do not count connections.
std::string connections_text(const Figures& figures);

struct ByteCategory {  ///< One part of a direction's traffic, for a report of where the bytes went.
  std::string name;    ///< A field, a message or a protocol header.
  double bytes = 0;    ///< The total over all clients, not a rate.
};
/// One direction's bytes by payload field, and also by protocol header if `with_headers`. The largest comes first.
std::vector<ByteCategory> byte_breakdown(const TrafficTotals& traffic, bool with_headers);

}  // namespace netplay
