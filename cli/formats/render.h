#pragma once

// Renderers read only a result, so a saved result renders like a fresh one.

#include <array>

#include "netem/text/json.h"

namespace netplay {

enum class Format : std::uint8_t { kText, kJson, kMarkdown, kCsv, kJunit, kHtml };
inline constexpr std::array kTextAndJson{Format::kText, Format::kJson};
/// For runs, suites, sweeps and comparisons.
inline constexpr std::array kReportFormats{Format::kText, Format::kJson,  Format::kMarkdown,
                                           Format::kCsv,  Format::kJunit, Format::kHtml};

struct FormatInfo {
  std::string_view name;
  std::string_view ending;
};
const FormatInfo& format_info(Format format);

/// What only a terminal is given.
struct TextStyle {
  bool colour = false;
  std::string repeat_command{};
};

std::string render(const Json& result, Format format, const TextStyle& style);

std::string run_text(const Json& result, const TextStyle& style);
std::string size_text(const Json& result, const TextStyle& style);
std::string result_csv(const Json& result);
std::string result_junit(const Json& result);
std::string result_page(const Json& result);

}  // namespace netplay
