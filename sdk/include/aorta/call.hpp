// C++17 view of aorta_call, and the guard that keeps exceptions from crossing the ABI.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "plugin.h"

namespace aorta::sdk {

// Throw one of these two to return that status. Any other exception becomes AORTA_FAILED.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {
inline std::vector<std::string> split_at_commas(const std::string& joined) {
  std::vector<std::string> words;
  for (std::size_t start = 0; start < joined.size(); start += words.back().size() + 1) {
    words.push_back(joined.substr(start, joined.find(',', start) - start));
  }
  return words;
}
}  // namespace detail

// Usable from any thread until the callback returns.
class Call {
 public:
  explicit Call(const aorta_call* call) : call_(call) {}

  const aorta_call* get() const { return call_; }
  std::string plugin_path() const { return call_->plugin_path; }
  std::optional<std::string> option(const char* name) const { return maybe(call_->option(call_, name)); }
  std::string text(const char* name) const { return option(name).value_or(""); }
  bool flag(const char* name) const { return text(name) == "true"; }
  long long integer(const char* name) const { return std::strtoll(text(name).c_str(), nullptr, 10); }

  std::vector<std::string> list(const char* name) const { return detail::split_at_commas(text(name)); }

  std::optional<std::string> variable(const char* name) const { return maybe(call_->variable(call_, name)); }
  void warn(const std::string& message) const { call_->warn(call_, message.c_str()); }
  void warn_of_loss(const std::string& message) const {
    (AORTA_HAS(call_, aorta_call, warn_of_loss) ? call_->warn_of_loss : call_->warn)(call_, message.c_str());
  }

 private:
  static std::optional<std::string> maybe(const char* text) {
    return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
  }

  const aorta_call* call_;
};

namespace detail {

inline std::vector<std::string> to_strings(const char* const* list) {
  std::vector<std::string> strings;
  for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
  return strings;
}

// The result borrows from `strings`.
inline std::vector<const char*> to_pointers(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

template <typename Body>
aorta_status guard(const aorta_call* call, const Body& body) noexcept {
  try {
    body();
    return AORTA_OK;
  } catch (const Invalid& error) {
    return call->fail(call, AORTA_INVALID, error.what());
  } catch (const Unavailable& error) {
    return call->fail(call, AORTA_UNAVAILABLE, error.what());
  } catch (const std::exception& error) {
    return call->fail(call, AORTA_FAILED, error.what());
  } catch (...) {
    return call->fail(call, AORTA_FAILED, "an exception of unknown type");
  }
}

}  // namespace detail
}  // namespace aorta::sdk
