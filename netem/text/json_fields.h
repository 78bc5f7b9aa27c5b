#pragma once

#include <algorithm>

#include "netem/base/error.h"
#include "netem/text/json.h"
#include "netem/text/text.h"

namespace netplay {

/// An enum whose namespace has `names_of`, which gives a name for each value, in order.
template <typename Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {  ///< The enumerator's name, as it is written in JSON.
  return names_of(value)[static_cast<std::size_t>(value)];
}

/// A list of name and value pairs, in order of insertion.
template <typename Value>
struct Named : std::vector<std::pair<std::string, Value>> {
  using std::vector<std::pair<std::string, Value>>::vector;

  const Value* find(std::string_view name) const {  ///< The first value with this name, or null.
    const auto found = std::ranges::find(*this, name, &Named::value_type::first);
    return found == this->end() ? nullptr : &found->second;
  }
  const Value& at(std::string_view name) const {  ///< Like `find`, but throws InputError if there is none.
    if (const Value* found = find(name)) return *found;
    throw InputError("it lacks " + printable(name));
  }
  Value& add(std::string_view name, Value value = {}) { return this->emplace_back(name, std::move(value)).second; }
  /// Returns the value with this name, first adding a default one if there is none.
  Value& slot(std::string_view name) {
    const Value* found = find(name);
    return found != nullptr ? const_cast<Value&>(*found) : add(name);
  }
};

template <typename Value>
Json to_json(const Value& value);  ///< Converts a plain value, enum, optional, container or struct to JSON.
/// Reads a value that `to_json` wrote. Throws InputError, whose message lists the keys that lead to a bad value.
template <typename Value>
Value from_json(const Json& json);

/// Passed to a struct's `serialize`, which calls it with each key and member. That one list both writes and reads JSON.
class JsonFields {
 public:
  /// Reads the members from `source`, or writes them to `written` if `source` is null.
  explicit JsonFields(const Json* source = nullptr) : source_(source) {}

  /// A key must be present unless its member is an optional. An empty optional is written as null.
  template <typename Value>
  /// Writes `value` under `key`, or reads it from there. A missing key throws InputError, unless `value` is optional.
  JsonFields& operator()(std::string_view key, Value& value) {
    if (source_ == nullptr) {
      written.append(std::string(key), to_json(value));
      return *this;
    }
    const bool is_there = std::same_as<Value, Json> ? source_->has(key) : !(*source_)[key].is_null();
    if (!is_there && !requires { value.has_value(); }) throw InputError("it lacks " + std::string(key));
    try {
      value = from_json<Value>((*source_)[key]);
    } catch (const InputError& error) {
      throw InputError(std::string(key) + ": " + error.what());
    }
    return *this;
  }

  /// Like `operator()`, but writes no key for an empty optional.
  template <typename Value>
  JsonFields& if_any(std::string_view key, std::optional<Value>& value) {
    return source_ == nullptr && !value ? *this : (*this)(key, value);
  }

  /// Like `operator()`, but writes no key for an empty list.
  template <typename Item>
  JsonFields& if_any(std::string_view key, std::vector<Item>& items) {
    return source_ == nullptr && items.empty() ? *this : or_default(key, items);
  }

  /// For a key that results of earlier versions lack. If the key is missing, reading leaves `value` unchanged.
  template <typename Value>
  JsonFields& or_default(std::string_view key, Value& value) {
    return source_ != nullptr && !source_->has(key) ? *this : (*this)(key, value);
  }

  /// Returns `present`: whether an optional group of members exists. Reading first sets it to whether `key` exists.
  bool has(std::string_view key, bool& present) const {
    if (source_ != nullptr) present = source_->has(key);
    return present;
  }

  Json written = Json::object();  ///< The object that writing builds.

 private:
  const Json* source_;  ///< The object being read. Null when writing.
};

template <typename Value>
Json to_json(const Value& value) {  ///< An empty optional becomes null. A struct uses its `json` or `serialize`.
  if constexpr (requires { value.has_value(); }) {
    return value ? to_json(*value) : Json();
  } else if constexpr (NamedEnum<Value>) {
    return name_of(value);
  } else if constexpr (std::convertible_to<Value, Json>) {
    return value;
  } else if constexpr (requires { value.json(); }) {
    return value.json();
  } else if constexpr (requires { value.at(""); }) {
    Json object = Json::object();
    for (const auto& [name, member] : value) object.append(name, to_json(member));
    return object;
  } else if constexpr (requires { value.begin(); }) {
    return Json::list_of(value, [](const auto& item) { return to_json(item); });
  } else {
    JsonFields json;
    const_cast<Value&>(value).serialize(json);  // Writing changes nothing.
    return std::move(json.written);
  }
}

template <typename Value>
Value from_json(const Json& json) {  ///< The reverse of `to_json`. Throws InputError for a missing or wrong value.
  Value value = Value();
  if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) value = from_json<typename Value::value_type>(json);
  } else if constexpr (NamedEnum<Value>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find(names, json.text());
    if (found == names.end()) throw InputError(quote(json.text()) + " is not known");
    value = static_cast<Value>(found - names.begin());
  } else if constexpr (std::same_as<Value, bool>) {
    value = json.flag();
  } else if constexpr (std::integral<Value>) {
    value = static_cast<Value>(json.whole());
  } else if constexpr (std::same_as<Value, double>) {
    value = json.number();
  } else if constexpr (std::same_as<Value, std::string>) {
    value = json.text();
  } else if constexpr (std::same_as<Value, Json>) {
    value = json;
  } else if constexpr (requires { Value::from(json); }) {
    value = Value::from(json);
  } else if constexpr (requires { value.at(""); }) {
    for (const auto& [name, member] : json.members())
      value.add(name, from_json<typename Value::value_type::second_type>(member));
  } else if constexpr (requires { value.begin(); }) {
    for (const Json& item : json.items()) value.push_back(from_json<typename Value::value_type>(item));
  } else {
    JsonFields fields(&json);
    value.serialize(fields);
  }
  return value;
}

}  // namespace netplay
