#include "cli/phrases/links.h"

#include "netem/base/sorted.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

/// Puts a script on one line. Its lines are separated by "; ", unless a backslash continues them.
std::string on_one_line(std::string_view script) {
  std::string text;
  for (const std::string_view line : split(script, '\n')) {
    if (trim(line).empty()) continue;
    if (text.ends_with('\\'))
      text.pop_back();
    else if (!text.empty())
      text += "; ";
    text += trim(line);
  }
  return printable(text);
}

}  // namespace

std::string link_as_configured(const Json& keys) {
  std::vector<std::string> parts;
  for (const JsonMember& key : keys.members()) {
    if (key.value.is_null() || key.key == "profile") continue;
    const bool is_script = key.value.is_text() && key.key == "netem";
    const std::string value = is_script ? on_one_line(key.value.text()) : setting_text(key.value);
    parts.push_back(key.key + " " + (is_absolute_path(value) ? file_name_of(value) : value));
  }
  const bool named = keys["profile"].is_text() && keys["profile"].text() != "perfect";
  return (named ? setting_text(keys["profile"]) + ": " : "") + join(parts, ", ");
}

const Json& link_of_group(const ResolvedScenario& scenario, std::size_t group) {
  const std::vector<Json>& groups = scenario["bots"].items();
  return group < groups.size() && !groups[group]["link"].is_null() ? groups[group]["link"] : scenario["link"];
}

std::string both_directions_as_configured(const Json& link) {
  if (!link.has("down")) return link_as_configured(link);
  return fmt::format("down {}; up {}", link_as_configured(link["down"]), link_as_configured(link["up"]));
}

std::string link_as_measured(const LinkFigures& link) {
  if (link.sent == 0) return "nothing was sent";
  std::vector<std::string> parts;
  if (const Figure& delay = link.delay; delay.mean) {
    const bool in_millis = delay.max < 999.5;
    parts.push_back(fmt::format("{} ({}{} to {})", human(delay.mean, "ms"), human(delay.min, ""),
                                in_millis ? "" : " ms", human(delay.max, in_millis ? "" : "ms")));
  }
  const auto add_percent = [&](std::string_view name, double packets) {
    if (packets > 0 || name == "loss") parts.push_back(printable(name) + " " + human(100 * packets / link.sent, "%"));
  };
  for (const auto& [cause, packets] : link.dropped) add_percent(cause, packets);
  if (link.mean_burst >= 1.5) parts.push_back("in bursts of " + human_number(link.mean_burst) + " packets");
  add_percent("duplicated", link.duplicated);
  add_percent("reordered", link.reordered);
  return join(parts, ", ");
}

std::string connections_text(const Figures& figures) {
  const auto count = [&](Metric metric) { return exact_number(figures[metric].value.value_or(0)); };
  if (!figures["connections_opened"].value) return "";
  return fmt::format("TCP connections: {} opened, {} closed and {} reset.", count("connections_opened"),
                     count("connections_closed"), count("connections_reset"));
}

std::vector<ByteCategory> byte_breakdown(const TrafficTotals& traffic, bool with_headers) {
  std::vector<ByteCategory> parts;
  for (const auto& [header, bytes] : traffic.headers)
    if (with_headers && bytes > 0) parts.push_back({printable(header) + " headers", bytes});
  for (const auto& [label, bits] : traffic.payload_bits) parts.push_back({printable(label), bits / 8});
  sort_stably(parts, std::greater(), &ByteCategory::bytes);
  return parts;
}

}  // namespace netplay
