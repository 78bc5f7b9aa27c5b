#include "cli/formats/render.h"

#include "cli/reports/report.h"

namespace netplay {

const FormatInfo& format_info(Format format) {
  static constexpr auto kFormats = std::to_array<FormatInfo>({{"text", ".txt"},
                                                              {"json", ".json"},
                                                              {"markdown", ".md"},
                                                              {"csv", ".csv"},
                                                              {"junit", ".xml"},
                                                              {"html", ".html"}});
  return kFormats[static_cast<std::size_t>(format)];
}

std::string render(const Json& result, Format format, const TextStyle& style) {
  if (format == Format::kJson) return write_json(result);
  if (format == Format::kCsv) return result_csv(result);
  if (format == Format::kJunit) return result_junit(result);
  if (format == Format::kHtml) return result_page(result);
  if (result["kind"].text() == "size") return size_text(result, style);
  const auto part = [&](const Json& shown) {
    if (format == Format::kMarkdown) return report_markdown(report_of(shown));
    return shown["kind"].text() == "run" ? run_text(shown, style) : report_text(report_of(shown), style.colour);
  };
  return part(result) + (result.has("comparison") ? "\n" + part(result["comparison"]) : "");
}

}  // namespace netplay
