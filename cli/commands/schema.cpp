#include "cli/options/command.h"
#include "harness/scenario/settings.h"

namespace netplay {

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of a scenario, for an editor",
          .examples = "netplay schema > scenario.schema.json",
          .run = [](const Arguments& /*arguments*/, const Console& console) {
            console.out(write_json(scenario_json_schema()));
            return kExitPassed;
          }};
}

}  // namespace netplay
