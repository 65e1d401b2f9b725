// C++17 view of what a reporter receives. reporter.h states the rules.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "call.hpp"

namespace aorta::sdk {

class Report {
 public:
  explicit Report(const aorta_report* report) : report_(report) {}

  std::string_view results() const { return report_->results; }
  // The whole document, from an aorta that has no outline.
  std::string_view outline() const {
    return AORTA_HAS(report_, aorta_report, outline) ? report_->outline : report_->results;
  }

  std::size_t read_results(std::uint64_t offset, char* buffer, std::size_t size) const {
    if (AORTA_HAS(report_, aorta_report, read_results)) return report_->read_results(report_, offset, buffer, size);
    const auto whole = results();
    return offset < whole.size() ? whole.copy(buffer, size, offset) : 0;
  }

  void write(const std::string& name, std::string_view bytes) const {
    if (report_->write(report_, name.c_str(), bytes.data(), bytes.size()) != AORTA_OK) {
      throw std::runtime_error("cannot write " + name);
    }
  }

  // False if the recording cannot be read again. An exception from `visit` is held until the host has returned.
  bool replay(std::size_t recording, const std::function<void(const aorta_event&)>& visit) const {
    struct Visit {
      const std::function<void(const aorta_event&)>* function;
      std::exception_ptr error;
    } state{&visit, nullptr};
    const auto forward = [](void* user_data, const aorta_event* event) {
      auto& current = *static_cast<Visit*>(user_data);
      try {
        if (!current.error) (*current.function)(*event);
      } catch (...) {
        current.error = std::current_exception();
      }
    };
    const auto status = report_->replay(report_, recording, forward, &state);
    if (state.error) std::rethrow_exception(state.error);
    return status == AORTA_OK;
  }

 private:
  const aorta_report* report_;
};

}  // namespace aorta::sdk
