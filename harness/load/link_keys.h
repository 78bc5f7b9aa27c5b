#pragma once

#include <map>

#include "harness/scenario/normalize.h"
#include "netem/link/link_settings.h"
#include "netem/text/json_fields.h"

namespace netplay {

/// A link's settings as JSON keys for each direction, while layers are still being merged.
class LinkKeys {
 public:
  /// A link without loss that has this delay and jitter in both directions.
  explicit LinkKeys(const char* delay = "0ms", const char* jitter = "0ms");

  /// Merges a normalized link object into this link. A profile or netem key first resets the link. Each profile file
  /// that is read is added to `files`.
  void apply(const Json& patch, std::vector<std::string>& files);
  /// The keys as a normalized link object. It has `down` and `up` parts only if the directions differ.
  Json to_json() const;
  const Json& keys(Direction direction) const { return keys_[direction]; }

 private:
  BothWays<Json> keys_;
};

/// The link keys that could change nothing on `link`. Each has a reason that follows the words "does nothing".
Named<std::string_view> ineffective_link_keys(const LinkSettings& link);

/// Turns one direction's keys into settings, reading each file that they name once.
class LinkBuilder {
 public:
  LinkBuilder(std::vector<std::string>& files, std::vector<std::string>& warnings)
      : files_(files), warnings_(warnings) {}

  /// Converts one direction's keys to settings. It adds to the constructor's files and warnings. Throws InputError.
  LinkSettings build(const Json& keys);
  /// Warns of each key that had no effect in any of the links that were built.
  void warn_of_ineffective_keys();
  std::vector<std::string>& files() { return files_; }  ///< The constructor's list of the files that were read.

 private:
  LinkSettings netem(const std::string& arguments);  ///< Parses the arguments of a `tc netem` command.
  std::shared_ptr<const CapacityTrace> trace(const std::string& path);  ///< Reads a Mahimahi trace, or reuses it.
  /// Reads a ping log, or reuses it. `interval_ns`, if given, replaces the log's own time between probes.
  std::shared_ptr<const PingLog> ping_log(const std::string& path, std::optional<Nanos> interval_ns);
  void warn(const std::string& warning);  ///< Adds the warning, unless it is already listed.

  std::vector<std::string>& files_;
  std::vector<std::string>& warnings_;
  /// Why each key had no effect. The reason is empty if the key had an effect in some link.
  std::map<std::string, std::string_view> reasons_for_no_effect_;
  std::map<std::string, std::shared_ptr<const CapacityTrace>> traces_;  ///< The traces read so far, by path.
  std::map<std::pair<std::string, std::optional<Nanos>>, std::shared_ptr<const PingLog>> ping_logs_;
};

}  // namespace netplay
