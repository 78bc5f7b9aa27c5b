// JSON to and from text. Only this file includes nlohmann-json, which is slow to compile.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "netem/base/error.h"
#include "netem/text/json.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::size_t end_of_string(std::string_view text, std::size_t opening) {
  std::size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  return at;
}

void blank_comments(std::string& text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') at = end_of_string(text, at);
    if (at >= text.size() || text[at] != '/') continue;
    const bool block = text.compare(at, 2, "/*") == 0;
    if (!block && text.compare(at, 2, "//") != 0) continue;
    const std::string_view closing = block ? "*/" : "\n";
    const std::size_t close = text.find(closing, at + 2);
    if (block && close == std::string::npos) return;
    const std::size_t end = close == std::string::npos ? text.size() : close + closing.size();
    for (; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
    --at;
  }
}

void blank_trailing_commas(std::string& text) {
  std::size_t comma = std::string::npos;
  char previous = '[';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r') continue;
    if ((letter == '}' || letter == ']') && comma != std::string::npos) text[comma] = ' ';
    comma = letter == ',' && previous != '[' && previous != '{' ? at : std::string::npos;
    previous = letter;
    if (letter == '"') at = end_of_string(text, at);
  }
}

/// Builds a Json from the parser's events. It rejects duplicate keys and deep nesting, which nlohmann-json accepts.
class JsonBuilder : public JsonEvents {
 public:
  explicit JsonBuilder(std::string_view source) : source_(printable(source)) {}
  Json take() { return std::move(root_); }

  void key(std::string_view name) override { key_ = name; }

  void value(Json::Type type, double number, std::string_view text) override {
    if (type == Json::Type::kNull) add({});
    if (type == Json::Type::kFlag) add(number != 0);
    if (type == Json::Type::kNumber) add(number);
    if (type == Json::Type::kText) add(text);
    if (type != Json::Type::kList && type != Json::Type::kObject) return;
    constexpr std::size_t kMaxJsonDepth = 64;
    if (open_.size() == kMaxJsonDepth)
      throw InputError("{}: is nested deeper than the limit of {} levels", source_, kMaxJsonDepth);
    open_.push_back(&add(type == Json::Type::kList ? Json::list() : Json::object()));
  }

  void end_container() override {
    keys_.clear();
    if (open_.back()->is_object())
      for (const JsonMember& member : open_.back()->members()) keys_.emplace_back(member.key);
    std::ranges::sort(keys_);
    if (const auto twice = std::ranges::adjacent_find(keys_); twice != keys_.end())
      throw InputError("{}: the key {} is given twice in one object; keep one", source_, quote(*twice));
    open_.pop_back();
  }

 private:
  Json& add(Json item) {
    constexpr std::size_t kMaxValues = 10'000'000;
    if (++values_ > kMaxValues) throw InputError("{}: holds over {} values", source_, kMaxValues);
    if (open_.empty()) return root_ = std::move(item);
    Json& parent = *open_.back();
    return parent.is_list() ? parent.push(std::move(item)) : parent.append(std::move(key_), std::move(item));
  }

  std::string source_;
  Json root_;
  std::vector<Json*> open_;
  std::vector<std::string_view> keys_;
  std::string key_;
  std::size_t values_ = 0;
};

/// Adapts nlohmann-json's SAX interface to JsonEvents.
struct JsonForwarder {
  bool null() { return value(Json::Type::kNull); }
  bool boolean(bool flag) { return value(Json::Type::kFlag, flag ? 1 : 0); }
  bool number_integer(std::int64_t number) { return whole(number); }
  bool number_unsigned(std::uint64_t number) { return whole(number); }
  bool number_float(double number, const std::string& spelling) { return value(Json::Type::kNumber, number, spelling); }
  bool string(const std::string& text) { return value(Json::Type::kText, 0, text); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return value(Json::Type::kObject); }
  bool start_array(std::size_t /*size*/) { return value(Json::Type::kList); }
  bool end_object() { return end_array(); }
  bool end_array() {
    events.end_container();
    return true;
  }
  bool key(const std::string& name) {
    events.key(name);
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/, const nlohmann::json::exception& error) {
    error_position = position;
    error_reason = error.what();
    return false;
  }

  bool whole(auto number) {
    const fmt::format_int digits(number);
    return value(Json::Type::kNumber, static_cast<double>(number), {digits.data(), digits.size()});
  }
  bool value(Json::Type type, double number = 0, std::string_view text = {}) {
    events.value(type, number, text);
    return true;
  }

  JsonEvents& events;
  std::size_t error_position = 0;
  std::string error_reason{};
};

InputError json_syntax_error(std::string_view text, std::string_view source, std::size_t position,
                             std::string_view reason) {
  const std::string_view before = text.substr(0, std::max<std::size_t>(position, 1) - 1);
  const auto line = std::ranges::count(before, '\n') + 1;
  const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  const std::size_t dash = reason.find(" - ");
  reason.remove_prefix(dash == std::string_view::npos ? reason.find("] ") + 2 : dash + 3);
  std::string_view hint;
  if (reason.find("after backslash") != std::string_view::npos) hint = "; in a path, write / for \\";
  if (position > text.size())
    hint = "; the file seems to be cut short";
  else if (reason.starts_with("unexpected") && (reason.ends_with("expected '}'") || reason.ends_with("expected ']'")))
    hint = "; is a comma missing before it?";
  else if (reason.starts_with("invalid literal"))
    hint = "; keys and text go in straight double quotes, as in \"rtt\": \"80ms\"";
  return InputError("{}: line {}, column {}: not valid JSON: {}{}", printable(source), line, column,
                    printable(reason.substr(0, std::min<std::size_t>(reason.find("; last read"), 120))), hint);
}

std::string json_string(const std::string& text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
  if (std::ranges::all_of(text, is_plain)) return '"' + text + '"';
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// A list of numbers or a short object of plain values reads best on one line.
bool fits_one_line(const Json& value) {
  const auto plain = [](const Json& part) { return !part.is_list() && !part.is_object(); };
  if (value.is_list())
    return std::ranges::all_of(value.items(), [&](const Json& item) { return plain(item) && !item.is_text(); });
  return value.members().size() <= 9 &&
         std::ranges::all_of(value.members(), [&](const JsonMember& member) { return plain(member.value); });
}

void write_value(std::string& out, const Json& value, std::optional<std::size_t> indent);

void write_container(std::string& out, const Json& value, std::optional<std::size_t> indent) {
  if (fits_one_line(value)) indent.reset();
  const std::optional<std::size_t> inner = indent ? std::optional(*indent + 2) : std::nullopt;
  const bool list = value.is_list();
  const std::size_t count = list ? value.items().size() : value.members().size();
  out += list ? '[' : '{';
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0) out += inner ? "," : ", ";
    if (inner) out.append("\n").append(*inner, ' ');
    if (!list) out.append(json_string(value.members()[index].key)).append(": ");
    write_value(out, list ? value.items()[index] : value.members()[index].value, inner);
  }
  if (indent) out.append("\n").append(*indent, ' ');
  out += list ? ']' : '}';
}

void write_value(std::string& out, const Json& value, std::optional<std::size_t> indent) {
  if (value.is_null()) out += "null";
  if (value.is_flag()) out += value.flag() ? "true" : "false";
  if (value.is_number()) out += fmt::format("{}", value.number());
  if (value.is_text()) out += json_string(value.text());
  if (value.is_list() || value.is_object()) write_container(out, value, indent);
}

}  // namespace

Json parse_json(std::string text, std::string_view source) {
  // Comments and trailing commas become spaces, so that an error's line and column stay correct.
  blank_comments(text);
  blank_trailing_commas(text);
  if (trim(text).empty()) throw InputError("{}: is empty; it should hold a JSON object", printable(source));
  // The parser would take a zero byte for the end, and ignore what follows.
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) text[zero] = '\x01';
  JsonBuilder builder(source);
  JsonForwarder forwarder{builder};
  if (!nlohmann::json::sax_parse(text, &forwarder))
    throw json_syntax_error(text, source, forwarder.error_position, forwarder.error_reason);
  return builder.take();
}

bool stream_json(std::string_view text, JsonEvents& events) {
  JsonForwarder forwarder{events};
  return nlohmann::json::sax_parse(text, &forwarder, nlohmann::json::input_format_t::json, false);
}

std::string write_json(const Json& value) {
  std::string out;
  write_value(out, value, 0);
  return out + "\n";
}

std::string write_json_line(const Json& value) {
  std::string out;
  write_value(out, value, std::nullopt);
  return out;
}

}  // namespace netplay
