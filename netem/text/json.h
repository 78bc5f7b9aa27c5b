#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

struct JsonMember;

/// A JSON value whose objects keep the order of their keys. It is quick to compile, and safe for untrusted files: a
/// missing key reads as null, and asking for the wrong type throws InputError.
class Json {
 public:
  enum class Type : std::uint8_t { kNull, kFlag, kNumber, kText, kList, kObject };  ///< kFlag is a boolean.

  Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  // NOLINTBEGIN(google-explicit-constructor): documents are written as literals.
  Json(bool flag);
  /// NaN and the infinities become null.
  Json(double number);
  template <std::integral Whole>
  Json(Whole number) : Json(static_cast<double>(number)) {}
  Json(std::optional<double> number);
  Json(std::string text);
  Json(std::string_view text);
  Json(const char* text);
  // NOLINTEND(google-explicit-constructor)
  static Json list(std::initializer_list<Json> items = {});
  /// The list of `convert(item)` for each item.
  static Json list_of(const auto& items, const auto& convert) {
    Json converted = list();
    for (const auto& item : items) converted.push(convert(item));
    return converted;
  }
  static Json object();
  static Json object(std::initializer_list<JsonMember> members);

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::kNull; }
  bool is_flag() const { return type_ == Type::kFlag; }  ///< Whether this is a JSON true or false.
  bool is_number() const { return type_ == Type::kNumber; }
  bool is_text() const { return type_ == Type::kText; }
  bool is_list() const { return type_ == Type::kList; }
  bool is_object() const { return type_ == Type::kObject; }

  bool flag() const;  ///< The value of a JSON true or false.
  double number() const;
  std::int64_t whole() const;  ///< The number as an integer. Throws InputError if it has a fraction or is beyond 2^53.
  std::optional<double> optional_number() const;  ///< The number, or nothing for null.
  const std::string& text() const;
  const std::vector<Json>& items() const;          ///< A list's items. Empty for null. Other types throw InputError.
  const std::vector<JsonMember>& members() const;  ///< An object's keys and values. Empty for null; others throw.

  bool has(std::string_view key) const;  ///< Whether this is an object with that key, even if its value is null.
  const Json& operator[](std::string_view key) const;  ///< The value at exactly this key, or a JSON null if none.
  /// The index of the list's item whose "kind" or "name" is `key`. Otherwise `key` as a number, if it is one.
  std::optional<std::size_t> index_of(std::string_view key) const;
  /// A list's item at `index_of(key)`, or an object's value for `key`, matched by `same_name`. A JSON null if none.
  const Json& child(std::string_view key) const;
  /// The value at a dotted path such as "bots.0.count", using `child` for each part. A JSON null if there is none.
  const Json& at_path(std::string_view path) const;

  /// An object's value for `key`, for editing. A new key is added with a null value. A null first becomes an object.
  Json& slot(std::string_view key);
  void set(std::string_view key, Json value);  ///< Adds or replaces an object's member. A null becomes an object.
  /// Adds a member to an object without checking whether the key exists, and returns the stored value.
  Json& append(std::string key, Json value);
  void erase(std::string_view key);  ///< Removes an object's member with this key, if there is one.
  Json& push(Json item);             ///< Appends an item to a list, and returns it.
  Json& item(std::size_t index);     ///< A list's item, for editing. The index must exist.

  bool operator==(const Json& other) const;  ///< Compares deeply. The order of an object's keys matters.

 private:
  void expect(Type wanted) const;  ///< Throws InputError unless the value has this type.

  Type type_ = Type::kNull;
  double number_ = 0;  ///< A number's value, or 1 or 0 for true or false.
  std::string text_;
  std::vector<Json> items_;
  std::vector<JsonMember> members_;
};

struct JsonMember {  ///< One key of a JSON object, and its value.
  std::string key;
  Json value;

  bool operator==(const JsonMember&) const = default;
};

/// Parses JSON, allowing comments and trailing commas, but not duplicate keys. Throws InputError, naming `source`.
Json parse_json(std::string text, std::string_view source);

/// Receives the parts of a JSON value as they are parsed (a SAX handler).
class JsonEvents {
 public:
  virtual ~JsonEvents() = default;
  virtual void key(std::string_view /*name*/) {}  ///< Receives an object's key, before its value.
  /// Receives a value. `number` is a number's value, or 1 or 0 for a boolean. `text` is a string's contents or a
  /// number's digits. For a list or an object, this call marks the start, and the contents follow.
  virtual void value(Json::Type type, double number, std::string_view text) = 0;
  virtual void end_container() {}  ///< Called at the end of each list or object.
};
/// Parses the strict JSON value that starts `text` into calls on `events`, and ignores the rest. False if invalid.
bool stream_json(std::string_view text, JsonEvents& events);

/// Formats the value as indented JSON, with a newline at the end.
std::string write_json(const Json& value);
std::string write_json_line(const Json& value);  ///< Formats the value as JSON on one line.
/// The value as a user would type it after --set: a string without its quotes, and anything else as JSON.
inline std::string as_typed(const Json& value) { return value.is_text() ? value.text() : write_json_line(value); }
std::string_view type_name(Json::Type type);  ///< The type's name for messages, such as "a list" or "text".

}  // namespace netplay
