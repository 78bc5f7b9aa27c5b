#pragma once

// Formats read only a result, so a saved result renders like a fresh one.

#include "harness/result/result.h"

namespace netplay {

struct RenderOptions {  ///< What a Renderer may use besides the result.
  bool colour = false;  ///< Whether text output may use ANSI colour codes.
  /// Shell commands that reproduce the result. They are printed on standard output, and never saved in a file.
  std::vector<std::string> repeat_commands{};
  std::string inspect_command{};  ///< Likewise, the command that tells the worst moment. It may be empty.
  /// The JSON file that `fit` also writes, if any. The text on standard output then says how to use that file.
  std::string profile_path{};
  /// The JSON that a saved result was read from. JSON output copies it, to keep keys that a later version added.
  const Json* saved = nullptr;
};

using Renderer = std::string(const Result& result, const RenderOptions& options);  ///< Returns the whole document.
Renderer render_text, render_json, render_markdown, render_csv, render_junit, render_page;

struct Format {                ///< An output format for results, such as JSON or HTML.
  std::string_view name;       ///< The name that selects the format in --format, such as "markdown".
  std::string_view extension;  ///< The file extension that selects the format in --out, such as ".md".
  Renderer* render;
};

/// The formats of runs, suites, sweeps, comparisons, breakpoint searches and proxies. Add a new format at the end.
inline constexpr auto kReportFormats = std::to_array<Format>({{"text", ".txt", render_text},
                                                              {"json", ".json", render_json},
                                                              {"markdown", ".md", render_markdown},
                                                              {"csv", ".csv", render_csv},
                                                              {"junit", ".xml", render_junit},
                                                              {"html", ".html", render_page}});
/// The only formats of the results of size, link, fit and a sweep's shard.
inline constexpr std::span<const Format> kTextAndJson = std::span(kReportFormats).first(2);

}  // namespace netplay
