#include "cli/formats/outputs.h"
#include "cli/reports/link_text.h"
#include "harness/result/saved_result.h"

namespace netplay {
namespace {

int render_saved(const Arguments& arguments, const Console& console) {
  const std::string& path = arguments.operands[0];
  const Json result = read_saved_result(
      path, {"run", "suite", "sweep", "compare", "shard", "size", "link", "fit", "proxy"}, "report does not render it");
  const std::string& kind = result["kind"].text();
  const bool is_of_link = kind == "link" || kind == "fit" || kind == "proxy";
  const Renderer renderer = is_of_link ? render_link_result : render;
  const bool is_plain = is_of_link || kind == "shard" || kind == "size";
  const Outputs outputs(arguments, is_plain ? std::span<const Format>(kTextAndJson) : kReportFormats,
                        arguments.operands);
  blaming_result(path, [&] {
    // The text reads every main part, so a damaged result is refused in any form.
    renderer(result, Format::kText, {});
    stop_if_interrupted();
    outputs.write(result, console, "", renderer);
  });
  return kExitPassed;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "Render a saved result in another format.",
          .operands = "RESULT",
          .least_operands = 1,
          .most_operands = 1,
          .flags = output_flags(kReportFormats),
          .examples =
              "netplay report result.json --out report.html\n"
              "netplay report sweep.json --format csv",
          .run = render_saved};
}

}  // namespace netplay
