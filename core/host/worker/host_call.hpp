#pragma once

#include <aorta/plugin.h>

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

#include "core/host/reply.hpp"
#include "core/host/worker/library.hpp"

namespace aorta {

// A NULL-terminated view of strings, as the ABI takes them.
class CStrings {
 public:
  explicit CStrings(const Strings& texts);
  const char* const* get() const { return pointers_.data(); }

 private:
  std::vector<const char*> pointers_;
};

// The services behind one aorta_call.
class HostCall {
 public:
  explicit HostCall(const PluginCall& request);
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;

  const Library& library() const { return library_; }

  // Runs the plugin's callback, and turns its status or exception into a reply.
  CallStatus run(Callback name, const std::function<aorta_status(const aorta_call*)>& callback);

  void warn(std::string_view message);
  // The plugin broke a rule in a way that can be survived. `aorta plugins check` counts these.
  void note_violation(std::string_view what);

  // Nothing, and a violation, if it is not sound.
  std::optional<Scalar> checked_metric(const aorta_metric* given);

  // For the body of a service: an exception must not travel through the plugin, so it fails the call instead.
  template <typename Body>
  void shielded(const Body& body) noexcept {
    try {
      body();
    } catch (...) {
      record_current_exception();
    }
  }

 private:
  static HostCall& of(const aorta_call* call) { return *static_cast<HostCall*>(call->host_data); }
  const char* option(const char* name) const;
  const char* variable(const char* name) const;
  static const char* yaml_as_json(const aorta_call* call, const char* path);
  static const char* const* counters_of_metrics(const aorta_call* call, const char* architecture, std::uint32_t select,
                                                const char* name);
  void record_current_exception() noexcept;

  const PluginCall& request_;
  const Library& library_;
  aorta_call call_{};
  std::mutex mutex_;
  std::string message_;
  Strings warnings_;
  Strings violations_;
  std::atomic<bool> lost_records_ = false;
  CallStatus host_failure_;
  std::list<Strings> lent_texts_;
  std::list<CStrings> lent_lists_;
};

// Throws PluginFault for a null pointer.
const char* required_text(const char* text, const char* what);

}  // namespace aorta
