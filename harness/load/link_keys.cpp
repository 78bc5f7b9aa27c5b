#include "harness/load/link_keys.h"

#include "harness/scenario/builtin.h"
#include "harness/scenario/data_files.h"
#include "harness/scenario/scenario.h"
#include "harness/scenario/setting_values.h"
#include "netem/formats/readers.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr int kMaxProfileDepth = 16;

Json basic_keys(const char* delay, const char* jitter) {
  return Json::object({{"delay", delay}, {"jitter", jitter}, {"loss", "0%"}});
}

/// Users often give a ping log or a trace as a profile by mistake, so the error says which settings take those.
Json read_profile_file(const std::string& path) {
  constexpr std::string_view kAdvice =
      "for a ping or irtt log, make a profile with netplay fit, or replay it with --set link.ping_log=FILE; for a "
      "Mahimahi trace, use --set link.trace=FILE";
  const std::string text = read_data_file(path);
  const bool may_be_json = trim(text).find_first_of("{\"/") == 0;
  if (may_be_json && text.find("\"round_trips\"") == std::string::npos) {
    if (text.size() > 4 * kMebibyte) throw InputError(printable(path) + ": is over the limit of 4 MiB for a profile");
    return parse_json(text, path);
  }
  throw InputError("{}: is not a profile, which is a JSON object of link keys; {}", printable(path), kAdvice);
}

/// A profile holds a link, either bare or under `link`, as `netplay fit` writes it.
Json read_profile(const std::string& name, bool builtin) {
  Json profile = builtin ? builtin_json(Builtin::kProfile, name) : read_profile_file(name);
  check_format_version(profile, name);
  const SettingLocation where{name, folder_of(name)};
  if (profile.has("link")) return normalize(profile["link"], link_settings(), where.at("link"));
  if (profile.is_object())
    for (const std::string_view key : {"format_version", "name", "description"}) profile.erase(key);
  return normalize(profile, link_settings(), where);
}

Json perfect_keys() {
  return Json::object({{"profile", "perfect"}, {"delay", "0ms"}, {"jitter", "0ms"}, {"loss", "0%"}});
}

/// Resets the keys that `patch` replaces: all of them for netem, and the delay, jitter and loss for a ping log.
void reset_replaced_keys(const Json& patch, Json& keys) {
  if (patch["netem"].is_text())
    keys = Json::object();
  else if (patch.has("netem") && keys["netem"].is_text())
    keys = perfect_keys();
  if (!patch["ping_log"].is_text()) return;
  keys.erase("keep_order");
  const Json none = basic_keys("0ms", "0ms");
  for (const JsonMember& member : none.members()) keys.set(member.key, member.value);
}

void apply_one_way(Json& keys, const Json& patch, Direction direction, std::vector<std::string>& files, int depth) {
  if (patch["profile"].is_text()) {
    const std::string& name = patch["profile"].text();
    if (depth == kMaxProfileDepth)
      throw InputError("{}: profiles name each other in a circle, or over {} deep", printable(name), depth);
    const bool builtin = find_builtin(Builtin::kProfile, name).has_value();
    if (!builtin) files.push_back(name);
    keys = perfect_keys();
    apply_one_way(keys, read_profile(name, builtin), direction, files, depth + 1);
    // A file's keys are all written out, so that a result does not depend on the file.
    if (builtin && keys.has("profile")) keys.set("profile", name);
  }
  reset_replaced_keys(patch, keys);
  for (const JsonMember& member : patch.members())
    if (member.key == "rtt")
      keys.set("delay", format_time(time_of(member.value) / 2));
    else if (member.key != "profile" && member.key != "down" && member.key != "up")
      keys.set(member.key, member.value);
  const Json& own = patch[name_of(direction)];
  if (!own.is_null()) apply_one_way(keys, own, direction, files, depth);
}

void read_burst(const Json& keys, LinkSettings& settings) {
  const std::string& burst = keys["burst"].text();
  if (settings.gilbert_elliott || settings.four_state)
    throw Contradiction("link.burst contradicts the loss model in link.netem, which has bursts of its own; keep one");
  if (!burst.ends_with("packets")) {
    settings.burst_ns = parse_time(burst);
    return;
  }
  settings.burst_packets = split_quantity(burst).value_or(NumberAndUnit{}).number;
  const double loss = settings.loss.probability;
  if (loss < 1 && loss / (1 - loss) > settings.burst_packets) {
    throw Contradiction("link.loss of {} cannot come in a link.burst of {}; it needs at least {:.3g} packets",
                        format_quantity(100 * loss, Dimension::kPercent), burst, loss / (1 - loss));
  }
}

/// Each key that is present overrides the value from netem.
void read_plain_keys(const Json& keys, LinkSettings& settings) {
  if (keys["jitter"].is_text()) {
    settings.jitter_correlation = 0;
    settings.keeps_order = true;
  }
  if (keys["loss"].is_text()) {
    settings.gilbert_elliott.reset();
    settings.four_state.reset();
  }
  store_values(link_settings(), keys, {&settings});
  if (keys["burst"].is_text()) read_burst(keys, settings);
}

bool has_delay(const LinkSettings& settings) {
  return settings.delay_ns > 0 || settings.jitter_ns > 0 || settings.ping_log != nullptr;
}

}  // namespace

Named<std::string_view> ineffective_link_keys(const LinkSettings& link) {
  Named<std::string_view> keys;
  if (link.loss.probability == 0) keys.add("burst", "where link.loss is 0%; a burst is a run of lost packets");
  if (!has_delay(link) && link.slot_max_ns == 0)
    keys.add("reorder", "where link.delay is 0ms; add a delay for packets to skip");
  if (link.jitter_ns == 0) keys.add("distribution", "where link.jitter is 0ms; add a jitter for it to shape");
  if (!link.ping_log) keys.add("ping_log_interval", "where there is no link.ping_log");
  if (link.bits_per_second == 0 && !link.trace && !link.is_netem)
    keys.add("queue_packets", "where there is no link.bandwidth or link.trace for packets to wait for");
  return keys;
}

LinkKeys::LinkKeys(const char* delay, const char* jitter)
    : keys_{basic_keys(delay, jitter), basic_keys(delay, jitter)} {}

void LinkKeys::apply(const Json& patch, std::vector<std::string>& files) {
  for (const Direction direction : kDirections) apply_one_way(keys_[direction], patch, direction, files, 0);
}

Json LinkKeys::to_json() const {
  BothWays<Json> ordered{Json::object(), Json::object()};
  for (const Direction direction : kDirections) {
    for (const Setting& row : link_settings().children)
      if (keys_[direction].has(row.name)) ordered[direction].append(row.name, keys_[direction][row.name]);
  }
  return ordered.down == ordered.up ? ordered.down : Json::object({{"down", ordered.down}, {"up", ordered.up}});
}

LinkSettings LinkBuilder::build(const Json& keys) {
  LinkSettings settings = keys["netem"].is_text() ? netem(keys["netem"].text()) : LinkSettings{};
  read_plain_keys(keys, settings);
  if (keys["trace"].is_text()) settings.trace = trace(keys["trace"].text());
  if (keys["ping_log"].is_text()) {
    const Json& interval = keys["ping_log_interval"];
    settings.ping_log =
        ping_log(keys["ping_log"].text(), interval.is_text() ? std::optional(time_of(interval)) : std::nullopt);
  }
  if (settings.jitter_ns > settings.delay_ns && !settings.ping_log) {
    warn(fmt::format(
        "a link's jitter ({}) is more than its delay ({}); no packet arrives before it is sent, so the mean "
        "delay will be longer than asked",
        format_time(settings.jitter_ns), format_time(settings.delay_ns)));
  }
  if (settings.slot_max_ns > 0 && has_delay(settings)) {
    warn(
        fmt::format("netem: slot with a delay is approximate; here its wait follows the delay, where the kernel "
                    "overlaps them, so a packet's delay may be off by up to {}",
                    format_time(settings.slot_max_ns)));
  }
  const Named<std::string_view> ineffective = ineffective_link_keys(settings);
  for (const auto& [key, value] : keys.members()) {
    if (value.is_null() || value == "0%" || value == "uniform") continue;
    const std::string_view* reason = ineffective.find(key);
    if (reason == nullptr)
      reasons_for_no_effect_[key] = "";
    else
      reasons_for_no_effect_.try_emplace(key, *reason);
  }
  return settings;
}

void LinkBuilder::warn_of_ineffective_keys() {
  for (const auto& [key, reason] : reasons_for_no_effect_)
    if (!reason.empty()) warn(fmt::format("link.{} does nothing {}", key, reason));
}

LinkSettings LinkBuilder::netem(const std::string& arguments) {
  try {
    const ParsedNetem parsed = parse_netem(arguments);
    for (const std::string& warning : parsed.warnings) warn("netem: " + printable(warning));
    return parsed.settings;
  } catch (const InputError& error) {
    throw InputError("netem {}: {}", quote(arguments), error.what());
  }
}

std::shared_ptr<const CapacityTrace> LinkBuilder::trace(const std::string& path) {
  std::shared_ptr<const CapacityTrace>& known = traces_[path];
  if (known) return known;
  files_.push_back(path);
  return known = std::make_shared<CapacityTrace>(parse_capacity_trace(read_data_file(path), path));
}

std::shared_ptr<const PingLog> LinkBuilder::ping_log(const std::string& path, std::optional<Nanos> interval_ns) {
  std::shared_ptr<const PingLog>& known = ping_logs_[{path, interval_ns}];
  if (known) return known;
  files_.push_back(path);
  ParsedPingLog parsed = parse_ping_log(read_data_file(path), path);
  if (parsed.summary) {
    throw InputError(
        "{}: is only a summary, as from ping -q, and has no probes to replay; make a link of it with netplay fit",
        printable(path));
  }
  for (const std::string& warning : parsed.warnings) warn(printable(path) + ": " + warning);
  if (interval_ns) {
    parsed.log.interval_ns = *interval_ns;
  } else if (!parsed.has_interval) {
    warn(printable(path) +
         " does not say how far apart its probes were, so they are replayed a second apart; if they were not, set "
         "link.ping_log_interval");
  }
  return known = std::make_shared<PingLog>(std::move(parsed.log));
}

void LinkBuilder::warn(const std::string& warning) {
  if (!has_item(warnings_, warning)) warnings_.push_back(warning);
}

}  // namespace netplay
