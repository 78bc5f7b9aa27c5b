#include "netem/text/json.h"

#include <array>
#include <cmath>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {

Json::Json() = default;
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json::Json(bool flag) : type_(Type::kFlag), number_(flag ? 1 : 0) {}
Json::Json(double number) {
  if (!std::isfinite(number)) return;
  type_ = Type::kNumber;
  number_ = number == 0 ? 0 : number;  // No negative zero.
}
Json::Json(std::optional<double> number) : Json(number.value_or(NAN)) {}
Json::Json(std::string text) : type_(Type::kText), text_(std::move(text)) {}
Json::Json(std::string_view text) : Json(std::string(text)) {}
Json::Json(const char* text) : Json(std::string(text)) {}

Json Json::list(std::initializer_list<Json> items) {
  Json made;
  made.type_ = Type::kList;
  made.items_ = items;
  return made;
}

Json Json::object() { return object({}); }

Json Json::object(std::initializer_list<JsonMember> members) {
  Json made;
  made.type_ = Type::kObject;
  made.members_ = members;
  return made;
}

std::string_view type_name(Json::Type type) {
  constexpr std::array<std::string_view, 6> kNames{"null", "true or false", "a number", "text", "a list", "an object"};
  return kNames[static_cast<std::size_t>(type)];
}

void Json::expect(Type wanted) const {
  if (type_ != wanted) throw InputError("expected {}, but found {}", type_name(wanted), type_name(type_));
}

bool Json::flag() const {
  expect(Type::kFlag);
  return number_ != 0;
}

double Json::number() const {
  expect(Type::kNumber);
  return number_;
}

std::int64_t Json::whole() const {
  if (std::abs(number()) > 0x1p53 || number_ != std::floor(number_))
    throw InputError("expected a whole number, but found {}", number_);
  return static_cast<std::int64_t>(number_);
}

std::optional<double> Json::optional_number() const { return is_null() ? std::nullopt : std::optional(number()); }

const std::string& Json::text() const {
  expect(Type::kText);
  return text_;
}

const std::vector<Json>& Json::items() const {
  if (!is_null()) expect(Type::kList);
  return items_;
}

const std::vector<JsonMember>& Json::members() const {
  if (!is_null()) expect(Type::kObject);
  return members_;
}

bool Json::has(std::string_view key) const {
  return std::ranges::find(members_, key, &JsonMember::key) != members_.end();
}

const Json& Json::operator[](std::string_view key) const {
  static const Json missing;
  const auto found = std::ranges::find(members_, key, &JsonMember::key);
  return found == members_.end() ? missing : found->value;
}

std::optional<std::size_t> Json::index_of(std::string_view key) const {
  for (std::size_t index = 0; index < items_.size(); ++index)
    if (items_[index]["kind"] == key || items_[index]["name"] == key) return index;
  return parse_integer(key);
}

const Json& Json::child(std::string_view key) const {
  if (const std::size_t index = index_of(key).value_or(items_.size()); index < items_.size()) return items_[index];
  const auto found = std::ranges::find_if(members_, [&](const auto& member) { return same_name(member.key, key); });
  return has(key) || found == members_.end() ? (*this)[key] : found->value;
}

const Json& Json::at_path(std::string_view path) const {
  const Json* value = this;
  for (const std::string_view key : split(path, '.')) value = &value->child(key);
  return *value;
}

Json& Json::slot(std::string_view key) {
  const auto found = std::ranges::find(members_, key, &JsonMember::key);
  return found == members_.end() ? append(std::string(key), {}) : found->value;
}

void Json::set(std::string_view key, Json value) { slot(key) = std::move(value); }

Json& Json::append(std::string key, Json value) {
  if (is_null()) type_ = Type::kObject;
  expect(Type::kObject);
  members_.push_back({std::move(key), std::move(value)});
  return members_.back().value;
}

void Json::erase(std::string_view key) {
  std::erase_if(members_, [&](const JsonMember& member) { return member.key == key; });
}

Json& Json::push(Json item) {
  if (is_null()) type_ = Type::kList;
  expect(Type::kList);
  return items_.emplace_back(std::move(item));
}

Json& Json::item(std::size_t index) { return items_.at(index); }

bool Json::operator==(const Json& other) const {
  return type_ == other.type_ && number_ == other.number_ && text_ == other.text_ && items_ == other.items_ &&
         members_ == other.members_;
}

}  // namespace netplay
