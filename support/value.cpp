#include "support/value.hpp"

#include <cmath>

namespace aorta {
namespace {

template <typename T, typename Variant>
const T& held_or_empty(const Variant& data) {
  static const T empty{};
  const T* held = std::get_if<T>(&data);
  return held != nullptr ? *held : empty;
}

const Value& null_value() {
  static const Value null;
  return null;
}

}  // namespace

Value::Value() = default;
Value::Value(std::nullptr_t) {}
Value::Value(bool value) : data_(value) {}
Value::Value(std::int64_t value) : data_(value) {}
Value::Value(double value) : data_(value) {}
Value::Value(long double value) : data_(static_cast<double>(value)) {
  if (value == std::floor(value) && std::abs(value) < 9e18L) data_ = static_cast<std::int64_t>(value);
}
Value::Value(const char* value) : data_(std::string(value)) {}
Value::Value(std::string_view value) : data_(std::string(value)) {}
Value::Value(std::string value) : data_(std::move(value)) {}
Value::Value(Array value) : data_(std::move(value)) {}
Value::Value(Object value) : data_(std::move(value)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

bool Value::boolean() const { return held_or_empty<bool>(data_); }
const std::string& Value::text() const { return held_or_empty<std::string>(data_); }
const Value::Array& Value::items() const { return held_or_empty<Array>(data_); }
const Value::Object& Value::members() const { return held_or_empty<Object>(data_); }

std::int64_t Value::integer() const {
  if (is_integer()) return std::get<std::int64_t>(data_);
  const double value = held_or_empty<double>(data_);
  return value > -9e18 && value < 9e18 ? static_cast<std::int64_t>(value) : 0;
}

double Value::number() const {
  return is_integer() ? static_cast<double>(std::get<std::int64_t>(data_)) : held_or_empty<double>(data_);
}

std::optional<double> Value::maybe_number() const { return is_number() ? std::optional(number()) : std::nullopt; }

std::vector<std::string> Value::texts() const {
  std::vector<std::string> result;
  result.reserve(items().size());
  for (const auto& item : items()) result.push_back(item.text());
  return result;
}

const Value& Value::operator[](std::string_view key) const {
  for (const auto& [name, value] : members()) {
    if (name == key) return value;
  }
  return null_value();
}

const Value& Value::at(std::size_t index) const { return index < items().size() ? items()[index] : null_value(); }

Value& Value::member(std::string_view key) {
  if (!is_object()) data_ = Object();
  auto& object = std::get<Object>(data_);
  for (auto& [name, value] : object) {
    if (name == key) return value;
  }
  return object.emplace_back(key, Value()).second;
}

void Value::merge(Object members) {
  if (!is_object()) data_ = Object();
  for (auto& [key, value] : members) set(key, std::move(value));
}

void Value::push(Value value) {
  if (!is_array()) data_ = Array();
  std::get<Array>(data_).push_back(std::move(value));
}

Value& Value::append(std::string_view key) {
  if (is_array()) return std::get<Array>(data_).emplace_back();
  if (!is_object()) data_ = Object();
  return std::get<Object>(data_).emplace_back(key, Value()).second;
}

std::string Value::take_text() { return is_text() ? std::move(std::get<std::string>(data_)) : std::string(); }

bool Value::operator==(const Value& other) const { return data_ == other.data_; }

}  // namespace aorta
