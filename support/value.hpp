#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "support/enums.hpp"

namespace aorta {

// A JSON value that keeps its keys in order. Reading something absent, or of another type, gives an empty result.
// The header is light on purpose: the JSON library is compiled in json.cpp alone.
class Value {
 public:
  using Array = std::vector<Value>;
  using Member = std::pair<std::string, Value>;
  using Object = std::vector<Member>;

  // NOLINTBEGIN(google-explicit-constructor): documents are written as literals.
  Value();
  Value(std::nullptr_t);
  Value(bool value);
  Value(std::int64_t value);
  Value(double value);
  // An integer if it is whole, so that sums past 2^53 stay exact.
  Value(long double value);
  Value(const char* value);
  Value(std::string_view value);
  Value(std::string value);
  Value(Array value);
  Value(Object value);
  template <std::integral Integer>
  Value(Integer value) : Value(static_cast<std::int64_t>(value)) {}
  template <NamedEnum Enum>
  Value(Enum value) : Value(name_of(value)) {}
  template <typename T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  template <typename T>
  Value(const std::vector<T>& values) : Value(Array(values.begin(), values.end())) {}
  // NOLINTEND(google-explicit-constructor)

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  bool is_null() const { return std::holds_alternative<std::monostate>(data_); }
  bool is_boolean() const { return std::holds_alternative<bool>(data_); }
  bool is_integer() const { return std::holds_alternative<std::int64_t>(data_); }
  bool is_number() const { return is_integer() || std::holds_alternative<double>(data_); }
  bool is_text() const { return std::holds_alternative<std::string>(data_); }
  bool is_array() const { return std::holds_alternative<Array>(data_); }
  bool is_object() const { return std::holds_alternative<Object>(data_); }

  bool boolean() const;
  std::int64_t integer() const;
  double number() const;
  std::optional<double> maybe_number() const;
  const std::string& text() const;
  std::vector<std::string> texts() const;
  const Array& items() const;
  const Object& members() const;
  const Value& operator[](std::string_view key) const;
  const Value& at(std::size_t index) const;

  // These turn any other value into an object, or into an array.
  Value& member(std::string_view key);
  void set(std::string_view key, Value value) { member(key) = std::move(value); }
  void merge(Object members);
  void push(Value value);
  // A new last member or item, without looking for its key.
  Value& append(std::string_view key);

  // Leaves this value without its text.
  std::string take_text();

  bool operator==(const Value& other) const;

 private:
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> data_;
};

}  // namespace aorta
