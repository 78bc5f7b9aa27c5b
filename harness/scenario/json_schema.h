#pragma once

#include "netem/text/json.h"

namespace netplay {

/// The JSON Schema of a scenario, made from the table of settings. It describes the plain spellings; the loader takes
/// more.
Json scenario_json_schema();

}  // namespace netplay
