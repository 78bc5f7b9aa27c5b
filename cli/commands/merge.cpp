#include "cli/formats/outputs.h"
#include "harness/sweep/sweep.h"

namespace netplay {
namespace {

int run_merge(const Arguments& arguments, const Console& console) {
  const Outputs outputs(arguments, kReportFormats, arguments.operands);
  const Result sweep = merge_shard_files(arguments.operands, stop_if_interrupted);
  stop_if_interrupted();
  return outputs.finish(sweep, console);
}

}  // namespace

Command merge_command() {
  return {.name = "merge",
          .summary = "Join the shards of a sweep, and report on the whole sweep",
          .operands = "SHARD...",
          .flags = output_flags(kReportFormats),
          .examples = "netplay merge shard-*.json --out sweep.json --out sweep.html",
          .run = run_merge};
}

}  // namespace netplay
