#include "cli/formats/outputs.h"
#include "cli/runner/inspect_hint.h"

namespace netplay {
namespace {

int render_saved(const Arguments& arguments, const Console& console) {
  const std::string& path = arguments.operands[0];
  const Json saved =
      read_result_file(path, [](ResultKind kind) { return kind != ResultKind::kList; }, "report does not render it");
  const Result result = naming_file_in_errors(path, [&] { return result_from_json(saved); });
  using enum ResultKind;
  const auto kind = from_json<ResultKind>(saved["kind"]);
  const bool has_every_form =
      kind == kRun || kind == kSuite || kind == kSweep || kind == kCompare || kind == kBreakpoint || kind == kProxy;
  const Outputs outputs(arguments, has_every_form ? kReportFormats : kTextAndJson, arguments.operands);
  naming_file_in_errors(path, [&] {
    // The text format reads the most of a result, so rendering it refuses a damaged file whatever the format.
    render_text(result, {});
    stop_if_interrupted();
    const auto* run = std::get_if<RunResult>(&result);
    RenderOptions options{.saved = &saved};
    if (run != nullptr && run->worst_place())
      options.inspect_command =
          run->has_source(kSimulated) ? inspect_hint(*run, path, {}) : inspect_instruction(*run, *run->worst_place());
    outputs.write(result, console, options);
  });
  return kExitPassed;
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "Render a saved result in another format",
          .operands = "RESULT",
          .flags = output_flags(kReportFormats),
          .examples =
              "netplay report result.json --out report.html\n"
              "netplay report sweep.json --format csv",
          .run = render_saved};
}

}  // namespace netplay
