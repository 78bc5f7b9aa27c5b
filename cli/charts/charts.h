#pragma once

// Each gives a piece of the page: inline SVG, drawn from a result.

#include "netem/text/json.h"

namespace netplay {

/// With `old_timeline`, that is drawn behind it.
std::string timeline_chart(const Json& timeline, const Json& old_timeline = {});
std::string distributions_chart(const Json& run);
std::string bytes_chart(const Json& run);
std::string packet_sizes_chart(const Json& run);
/// A figure for each, which the page's script makes a replay of.
std::string worst_moments_charts(const Json& run);

std::string heat_map_chart(const Json& sweep);
std::string trade_off_chart(const Json& sweep);
/// Old and new side by side, for the figures of one of a comparison's pairs.
std::string both_sides_chart(const Json& comparison, std::size_t pair);

}  // namespace netplay
