#include "support/json.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <utility>

#include "support/error.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

constexpr std::size_t max_depth = 2000;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's stream and handler interfaces.
class PieceStream {
 public:
  using Ch = char;

  explicit PieceStream(const TextSource& source) : source_(source) { refill(); }

  char Peek() const { return *next_; }
  char Take() {
    const char c = *next_;
    if (++next_ == end_) refill();
    return c;
  }
  std::size_t Tell() const { return 0; }
  char* PutBegin() { return nullptr; }
  void Put(char /*c*/) {}
  std::size_t PutEnd(char* /*begin*/) { return 0; }

  std::size_t line() const { return lines_ + count_lines({piece_.data(), next_}) + 1; }

 private:
  __attribute__((noinline)) void refill() {
    lines_ += count_lines(piece_);
    piece_ = source_();
    if (piece_.empty()) piece_ = {"", 1};  // NOLINT(bugprone-string-constructor): the NUL that ends the text.
    next_ = piece_.data();
    end_ = next_ + piece_.size();
  }

  const TextSource& source_;
  std::string_view piece_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t lines_ = 0;
};

class SlotFiller : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, SlotFiller> {
 public:
  explicit SlotFiller(Slot root) : next_(root) {}

  // Why a handler stopped the parse.
  std::string problem() const {
    if (open_.size() > max_depth) return text_of("nested more than {} levels deep", max_depth);
    return key_.empty() ? "a value is of the wrong kind" : text_of("the value of '{}' is of the wrong kind", key_);
  }

  bool Null() {
    return set([] { return Value(); });
  }
  bool Bool(bool value) {
    return set([&] { return Value(value); });
  }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return set([&] { return Value(std::string(text, size)); });
  }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    return set([&] {
      const auto integer = parse_integer({text, size});
      return integer ? Value(*integer) : Value(parse_number({text, size}));
    });
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    next_ = member(open_.back(), {text, size});
    return true;
  }
  bool StartObject() { return open(false); }
  bool StartArray() { return open(true); }
  bool EndObject(unsigned count) { return EndArray(count); }
  bool EndArray(unsigned /*count*/) {
    slots_.resize(open_.back().first_slot);
    open_.pop_back();
    end_value();
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  struct Container {
    Slot slot;
    bool is_array;
    std::size_t first_slot;  // a struct's members are those of slots_ from here on
    std::size_t position = 0;
  };

  Slot member(Container& container, std::string_view key) {
    const auto count = slots_.size() - container.first_slot;
    if (count == 0)
      return container.slot.shape != nullptr ? container.slot.shape->add(container.slot.target, key) : Slot();
    if (container.is_array)
      return container.position < count ? slots_[container.first_slot + container.position++].second : Slot();
    // Keys mostly come in the order of the struct's members.
    for (std::size_t tried = 0; tried < count; ++tried) {
      const auto& [name, slot] = slots_[container.first_slot + container.position];
      if (++container.position == count) container.position = 0;
      if (name != key) continue;
      key_ = name;
      return slot;
    }
    return {};
  }

  Slot start_value() { return !open_.empty() && open_.back().is_array ? member(open_.back(), {}) : next_; }

  void end_value() {
    if (!open_.empty() && open_.back().slot.shape != nullptr) open_.back().slot.shape->added(open_.back().slot.target);
  }

  template <typename Make>
  bool set(const Make& make) {
    const auto slot = start_value();
    if (slot.shape == nullptr) return true;
    if (auto scalar = make(); !slot.shape->set(slot.target, scalar)) return false;
    end_value();
    return true;
  }

  bool open(bool is_array) {
    const auto slot = start_value();
    const auto first_slot = slots_.size();
    Fields fields(slots_);
    const auto opened = slot.shape != nullptr ? slot.shape->open(slot.target, is_array, fields) : Slot();
    if (opened) open_.push_back({*opened, is_array, first_slot});
    return opened && open_.size() <= max_depth;
  }

  Slot next_;
  std::vector<Container> open_;
  Fields::Slots slots_;
  std::string_view key_;
};

}  // namespace

void read_json(const TextSource& source, Slot root) {
  PieceStream stream(source);
  SlotFiller filler(root);
  const auto result =
      rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag>(stream, filler);
  if (!result.IsError()) return;
  if (result.Code() == rapidjson::kParseErrorTermination) fail("line {}: {}", stream.line(), filler.problem());
  fail("line {}: not valid JSON: {}", stream.line(), rapidjson::GetParseError_En(result.Code()));
}

void read_json(std::string_view text, Slot root) {
  read_json([&] { return std::exchange(text, {}); }, root);
}

void read_json_file(const std::string& path, Slot root) {
  const auto text = read_file(path);
  try {
    read_json(text, root);
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

bool try_read_json_file(const std::string& path, Slot root) {
  try {
    read_json_file(path, root);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace aorta
