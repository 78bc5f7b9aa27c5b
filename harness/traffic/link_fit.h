#pragma once

#include "harness/result/traffic_results.h"
#include "netem/formats/ping_log.h"
#include "netem/text/json.h"

namespace netplay {

FitResult fit_link(const ParsedPingLog& parsed);

}  // namespace netplay
