// Finds settings that are given twice, so that one would be played in place of the other.

#include "harness/load/overlaps.h"

namespace netplay {
namespace {

/// The parts of a path such as bots.0.link.up.loss. An empty group or direction means all of them.
struct LinkPath {
  std::string group;
  std::string direction;
  std::string key;

  bool covers(const LinkPath& other) const {
    return (group.empty() || group == other.group) && (direction.empty() || direction == other.direction);
  }
};

std::optional<LinkPath> link_path_of(const std::string& path) {
  const std::vector<std::string> keys = keys_of_path(lower_case(path));
  const std::size_t at = keys[0] == "bots" ? 2 : 0;
  if (keys.size() < at + 2 || keys[at] != "link") return std::nullopt;
  LinkPath link{at > 0 ? keys[1] : "", keys.size() > at + 2 ? keys[at + 1] : "", keys.back()};
  // The round trip is another way to give the delay.
  if (link.key == "rtt" || link.key == "ping") link.key = "delay";
  return link;
}

void add_paths_in(const Json& value, const std::string& path, std::vector<std::string>& paths) {
  paths.push_back(path);
  if (!value.is_object()) return;
  for (const JsonMember& member : value.members()) add_paths_in(member.value, path + "." + member.key, paths);
}

/// link.netem replaces the whole link, so the cells would be labelled with profiles that were never played.
void check_profiles_survive(const Axis& axis, const std::string& path, const std::string& source) {
  const std::optional<LinkPath> swept = link_path_of(axis.path);
  const std::optional<LinkPath> other = link_path_of(path);
  if (!swept || !other || swept->key != "profile" || other->key != "netem" || !other->covers(*swept)) return;
  throw InputError("{} from {} replaces the whole link, so no {} of {} would be played; keep one", printable(path),
                   source, printable(axis.path), axis.source);
}

void check_setting_survives(const Axis& axis, const std::string& path, const std::string& source) {
  if (!overwrites(axis.path, path)) return;
  if (same_name(axis.path, path))
    throw InputError("{} is given by both {} and {}; keep one", printable(path), axis.source, source);
  throw InputError("{} from {} would replace {} from {} in every cell; keep one, or sweep a narrower path",
                   printable(axis.path), axis.source, printable(path), source);
}

}  // namespace

bool overwrites(const std::string& later, const std::string& earlier) {
  const std::optional<LinkPath> over = link_path_of(later);
  const std::optional<LinkPath> under = link_path_of(earlier);
  if (!over || !under) return std::ranges::equal(keys_of_path(later), keys_of_path(earlier), same_name);
  return same_name(over->key, under->key) && over->covers(*under);
}

std::vector<std::string> paths_set_by(const Override& fixed) {
  if (!trim(fixed.value).starts_with('{')) return {fixed.path};
  try {
    std::vector<std::string> paths;
    add_paths_in(parse_json(fixed.value, fixed.source), fixed.path, paths);
    return paths;
  } catch (const InputError&) {
    return {fixed.path};  // The value may be plain text. If it is invalid, loading the scenario reports that.
  }
}

void check_axes_take_effect(const std::vector<Axis>& axes, const std::vector<Override>& overrides) {
  for (const Axis& axis : axes) {
    for (const Override& fixed : overrides) {
      if (fixed.appends) continue;
      for (const std::string& path : paths_set_by(fixed)) {
        check_setting_survives(axis, path, fixed.source);
        if (trim(fixed.value) != "null") check_profiles_survive(axis, path, fixed.source);
      }
    }
    for (const Axis& other : axes) {
      // The grid has its own message for one path that is swept twice.
      if (&other < &axis && !same_name(other.path, axis.path)) check_setting_survives(axis, other.path, other.source);
      check_profiles_survive(axis, other.path, other.source);
    }
  }
}

}  // namespace netplay
