#pragma once

#include <limits>
#include <type_traits>
#include <variant>

#include "support/json_writer.hpp"
#include "support/long_list.hpp"
#include "support/named.hpp"

namespace aorta {

// Binds structs to JSON. A struct names its keys once, in `void fields(Fields&)`, which serves writing and reading.
// Members may be numbers, text, named enums, optionals, vectors, NamedLists, Values and other such structs.

class Fields;

// Somewhere for the reader to put a value. One without a shape takes anything, and keeps nothing.
struct Slot {
  struct Shape {
    // Each refuses a value of another kind.
    bool (*set)(void* target, Value& scalar);
    std::optional<Slot> (*open)(void* target, bool is_array, Fields& fields);

    Slot (*add)(void* target, std::string_view key);
    void (*added)(void* target);
  };

  void* target = nullptr;
  const Shape* shape = nullptr;
};

template <typename T>
Slot slot_of(T& target);
template <typename T>
void write_value(JsonWriter& writer, const T& value);

class Fields {
 public:
  using Slots = std::vector<std::pair<std::string_view, Slot>>;

  explicit Fields(JsonWriter& writer) : writer_(&writer) {}
  explicit Fields(Slots& slots) : slots_(&slots) {}

  bool is_reading() const { return slots_ != nullptr; }

  template <typename T>
  void operator()(std::string_view key, T& member) {
    when(true, key, member);
  }
  // Written only if it is `present`.
  template <typename T>
  void when(bool present, std::string_view key, T& member) {
    if (slots_ != nullptr) slots_->emplace_back(key, slot_of(member));
    if (present) written(key, member);
  }
  // Not written if it is null, false, zero or an empty list.
  template <typename T>
  void if_any(std::string_view key, T& member) {
    if constexpr (requires { member.empty(); }) {
      when(!member.empty(), key, member);
    } else {
      when(static_cast<bool>(member), key, member);
    }
  }
  // Written only between our own processes.
  template <typename T>
  void internal(std::string_view key, T& member) {
    when(writer_ != nullptr && writer_->style() == JsonStyle::bytes, key, member);
  }
  // Never read: a constant, or what follows from other members.
  template <typename T>
  void written(std::string_view key, const T& value) {
    if (writer_ == nullptr) return;
    if (!key.empty()) writer_->key(key);
    write_value(*writer_, value);
  }
  // The next member of a struct that declares `is_tuple`, and so is an array.
  template <typename T>
  void item(T& member) {
    when(true, {}, member);
  }

 private:
  JsonWriter* writer_ = nullptr;
  Slots* slots_ = nullptr;
};

// An object that is only ever written, and needs no struct of its own.
struct Described {
  std::function<void(Fields&)> describe;

  void fields(Fields& field) const { describe(field); }
};

namespace binding {

template <typename T>
concept Record = requires(T& value, Fields& fields) {
  value.fields(fields);
};
template <typename T>
concept Tuple = T::is_tuple;
template <typename T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <typename T>
concept List =
    !Record<T> && !std::same_as<T, Value::Object> && std::derived_from<T, std::vector<typename T::value_type>>;
template <typename T>
concept Map = std::same_as<T, NamedList<decltype(T::value_type::value)>>;
template <typename T>
concept OneOf = requires {
  std::variant_size<T>::value;
};
template <typename T>
concept Long = std::same_as<T, LongList<typename T::value_type>>;

template <typename T>
bool set_number(T& target, const Value& scalar) {
  if constexpr (std::is_integral_v<T>) {
    target = static_cast<T>(scalar.integer());
  } else {
    target = scalar.is_integer() ? static_cast<T>(scalar.integer()) : static_cast<T>(scalar.number());
  }
  return scalar.is_number();
}

// Null leaves a member as it is, except that a figure becomes NaN.
template <typename T>
bool set(void* erased, Value& scalar) {
  auto& target = *static_cast<T*>(erased);
  if (scalar.is_null()) {
    if constexpr (std::is_floating_point_v<T>) target = std::numeric_limits<T>::quiet_NaN();
    return true;
  }
  if constexpr (std::same_as<T, Value>) {
    target = std::move(scalar);
    return true;
  } else if constexpr (Optional<T>) {
    return set<typename T::value_type>(&target.emplace(), scalar);
  } else if constexpr (std::same_as<T, bool>) {
    target = scalar.boolean();
    return scalar.is_boolean();
  } else if constexpr (std::is_arithmetic_v<T>) {
    return set_number(target, scalar);
  } else if constexpr (NamedEnum<T>) {
    target = enum_named<T>(scalar.text()).value_or(target);
    return scalar.is_text();
  } else if constexpr (std::same_as<T, std::string>) {
    target = scalar.take_text();
    return scalar.is_text();
  } else {
    return false;
  }
}

template <typename T>
std::optional<Slot> open(void* erased, bool is_array, Fields& fields) {
  auto& target = *static_cast<T*>(erased);
  bool fits = false;
  if constexpr (std::same_as<T, Value>) {
    target = is_array ? Value(Value::Array()) : Value(Value::Object());
    fits = true;
  } else if constexpr (Optional<T>) {
    return open<typename T::value_type>(&target.emplace(), is_array, fields);
  } else if constexpr (Record<T>) {
    target.fields(fields);
    fits = is_array == Tuple<T>;
  } else if constexpr (List<T>) {
    target.clear();
    fits = is_array != Map<T>;
  }
  return fits ? std::optional(slot_of(target)) : std::nullopt;
}

template <typename T>
Slot add([[maybe_unused]] void* erased, [[maybe_unused]] std::string_view key) {
  if constexpr (std::same_as<T, Value>) {
    return slot_of(static_cast<T*>(erased)->append(key));
  } else if constexpr (Map<T>) {
    auto& entry = static_cast<T*>(erased)->emplace_back();
    entry.name = key;
    return slot_of(entry.value);
  } else if constexpr (List<T>) {
    return slot_of(static_cast<T*>(erased)->emplace_back());
  } else {
    return {};
  }
}

template <typename T>
void added([[maybe_unused]] void* erased) {
  if constexpr (Long<T>) {
    auto& list = *static_cast<T*>(erased);
    if (!list.consume) return;
    list.consume(list.back());
    list.pop_back();
  }
}

template <typename T>
void write_items(JsonWriter& writer, const T& list) {
  if constexpr (Long<T>) {
    if (list.produce && writer.style() != JsonStyle::outline)
      return list.produce([&](const auto& item) { write_value(writer, item); });
  }
  for (const auto& item : list) {
    if constexpr (Map<T>) {
      writer.key(item.name);
      write_value(writer, item.value);
    } else {
      write_value(writer, item);
    }
  }
}

}  // namespace binding

template <typename T>
Slot slot_of(T& target) {
  static constexpr Slot::Shape shape{binding::set<T>, binding::open<T>, binding::add<T>, binding::added<T>};
  return {&target, &shape};
}

template <typename T>
void write_value(JsonWriter& writer, const T& value) {
  if constexpr (binding::Optional<T>) {
    value ? write_value(writer, *value) : writer.value({});
  } else if constexpr (binding::OneOf<T>) {
    std::visit([&](const auto& chosen) { write_value(writer, chosen); }, value);
  } else if constexpr (binding::Record<T>) {
    writer.open(binding::Tuple<T> ? '[' : '{');
    Fields fields(writer);
    const_cast<T&>(value).fields(fields);  // which only reads it, with a writer
    writer.close(binding::Tuple<T> ? ']' : '}');
  } else if constexpr (binding::List<T>) {
    writer.open(binding::Map<T> ? '{' : '[');
    binding::write_items(writer, value);
    writer.close(binding::Map<T> ? '}' : ']');
  } else if constexpr (std::same_as<T, std::string>) {
    writer.text(value);
  } else {
    writer.value(value);
  }
}

}  // namespace aorta
