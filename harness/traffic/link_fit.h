#pragma once

#include "netem/formats/ping_log.h"
#include "netem/text/json.h"

namespace netplay {

/// A result of kind `fit`: what the log shows, the link that comes nearest, and what the same probes find on that link.
Json fit_link(const ParsedPingLog& parsed);

}  // namespace netplay
