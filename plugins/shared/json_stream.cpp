#include "plugins/shared/json_stream.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>

#include "support/format.hpp"
#include "support/input_file.hpp"

namespace aorta {
namespace {

constexpr std::size_t max_json_depth = 200;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's stream and handler interfaces.
class FileStream {
 public:
  using Ch = char;

  explicit FileStream(const std::string& path) : file_(path), buffer_(1U << 17U) {
    refill();
    if (std::string_view(buffer_.data(), 3) == "\xEF\xBB\xBF" && end_ - next_ > 3) next_ += 3;
  }

  char Peek() const { return *next_; }
  [[gnu::always_inline]] char Take() {
    const char c = *next_;
    if (++next_ >= end_) refill();
    return c;
  }
  std::size_t Tell() const { return 0; }
  char* PutBegin() { return nullptr; }
  void Put(char /*c*/) {}
  std::size_t PutEnd(char* /*begin*/) { return 0; }

  bool at_end() const { return end_ == buffer_.data(); }
  bool is_damaged() const { return file_.is_damaged(); }
  std::size_t line() const { return lines_ + static_cast<std::size_t>(std::count(buffer_.data(), next_, '\n')) + 1; }

 private:
  __attribute__((noinline)) void refill() {
    if (end_ != nullptr) lines_ += count_lines({buffer_.data(), static_cast<std::size_t>(end_ - buffer_.data())});
    const auto size = file_.read(buffer_.data(), buffer_.size());
    if (size == 0) buffer_[0] = '\0';
    next_ = buffer_.data();
    end_ = next_ + size;
  }

  InputFile file_;
  std::vector<char> buffer_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t lines_ = 0;
};

class Router : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Router> {
 public:
  explicit Router(const std::vector<JsonRoute>& routes) : routes_(routes) {}

  bool Default() { return add({}, std::nullopt, NAN); }
  bool Uint(unsigned value) { return Uint64(value); }
  bool Uint64(std::uint64_t value) { return add({}, value, static_cast<double>(value)); }
  bool Int(int value) { return Double(value); }
  bool Int64(std::int64_t value) { return Double(static_cast<double>(value)); }
  bool Double(double value) { return add({}, std::nullopt, value); }

  bool String(const char* text, unsigned size, bool /*copy*/) {
    const auto* route = active_ == nullptr ? route_here() : nullptr;
    if (route == nullptr || !route->collects) return add({text, size}, std::nullopt, NAN);
    record_.add("", {text, size}, std::nullopt, NAN);
    route->handle(record_);
    record_.clear();
    return true;
  }

  bool Key(const char* text, unsigned size, bool /*copy*/) {
    path_.resize(open_.back());
    if (!path_.empty()) path_ += '.';
    path_.append(text, size);
    return true;
  }

  bool StartObject() {
    if (const auto* route = active_ == nullptr ? route_here() : nullptr; route != nullptr && route->collects) {
      active_ = route;
      active_depth_ = open_.size();
    }
    return StartArray();
  }

  bool EndObject(unsigned count) {
    EndArray(count);
    const auto* ended = active_ == nullptr ? route_here() : (open_.size() == active_depth_ ? active_ : nullptr);
    if (ended == nullptr) return true;
    ended->handle(record_);
    record_.clear();
    active_ = nullptr;
    return true;
  }

  bool StartArray() {
    open_.push_back(path_.size());
    return open_.size() <= max_json_depth;
  }

  bool EndArray(unsigned /*count*/) {
    path_.resize(open_.back());
    open_.pop_back();
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  const JsonRoute* route_here() const {
    const auto found = std::ranges::find(routes_, path_, &JsonRoute::path);
    return found != routes_.end() ? &*found : nullptr;
  }

  [[gnu::always_inline]] bool add(std::string_view text, std::optional<std::uint64_t> number, double real) {
    if (active_ != nullptr) record_.add(std::string_view(path_).substr(active_->path.size() + 1), text, number, real);
    return true;
  }

  const std::vector<JsonRoute>& routes_;
  std::string path_;
  std::vector<std::size_t> open_;  // the length of path_ at each open container
  const JsonRoute* active_ = nullptr;
  std::size_t active_depth_ = 0;
  JsonRecord record_;
};

}  // namespace

const JsonRecord::Field* JsonRecord::find(std::string_view key) const {
  const auto found = std::ranges::find_if(fields_, [&](const Field& field) { return has_key(field, key); });
  return found != fields_.end() ? &*found : nullptr;
}

template <typename Convert>
auto JsonRecord::all_of_key(std::string_view key, Convert convert) const {
  std::vector<std::invoke_result_t<Convert, const Field&>> found;
  for (const auto& field : fields_) {
    if (has_key(field, key)) found.push_back(convert(field));
  }
  return found;
}

std::optional<std::uint64_t> JsonRecord::number_of_field(const Field& field) const {
  if (field.number) return field.number;
  const auto parsed = parse_integer(text_of_field(field)).value_or(-1);
  return parsed >= 0 ? std::optional(static_cast<std::uint64_t>(parsed)) : std::nullopt;
}

std::optional<std::uint64_t> JsonRecord::number(std::string_view key) const {
  const auto* field = find(key);
  return field != nullptr ? number_of_field(*field) : std::nullopt;
}

std::string_view JsonRecord::text(std::string_view key) const {
  const auto* field = find(key);
  return field != nullptr ? text_of_field(*field) : "";
}

std::vector<std::string> JsonRecord::texts(std::string_view key) const {
  return all_of_key(key, [&](const Field& field) { return std::string(text_of_field(field)); });
}

std::vector<std::uint64_t> JsonRecord::numbers(std::string_view key) const {
  return all_of_key(key, [&](const Field& field) { return number_of_field(field).value_or(0); });
}

std::vector<double> JsonRecord::reals(std::string_view key) const {
  return all_of_key(key, [](const Field& field) { return field.real; });
}

void JsonRecord::clear() {
  bytes_.clear();
  fields_.clear();
}

void JsonRecord::add(std::string_view key, std::string_view text, std::optional<std::uint64_t> number, double real) {
  fields_.push_back({bytes_.size(), key.size(), text.size(), number, real});
  bytes_.append(key);
  if (!text.empty()) bytes_.append(text);
}

std::optional<std::string> stream_json(const std::string& path, const std::vector<JsonRoute>& routes) {
  FileStream stream(path);
  Router router(routes);
  const auto result = rapidjson::Reader().Parse<rapidjson::kParseNanAndInfFlag>(stream, router);
  if (!result.IsError() && !stream.is_damaged()) return std::nullopt;
  const auto cause = stream.is_damaged() ? "the compressed data is cut short or damaged"
                     : stream.at_end()   ? "the JSON is cut short, as when the profiler is killed"
                     : result.Code() == rapidjson::kParseErrorTermination
                         ? text_of("nested more than {} levels deep", max_json_depth)
                         : text_of("not valid JSON ({})", rapidjson::GetParseError_En(result.Code()));
  return text_of("{}:{}: {}; only the records before that point count", path, stream.line(), cause);
}

}  // namespace aorta
