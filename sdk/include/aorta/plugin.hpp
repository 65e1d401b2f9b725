// The one header that a C++ plugin includes: describe the plugin, and end the file with AORTA_DEFINE_PLUGIN.
#pragma once

#include <utility>
#include <vector>

#include "collector.hpp"
#include "reporter.hpp"

namespace aorta::sdk {

struct Option {
  const char* name;
  uint32_t type;
  const char* help;
  const char* default_value = nullptr;
  const char* choices = nullptr;
};

// All text must be static, as string literals are.
struct Plugin {
  const char* name = nullptr;
  const char* version = nullptr;
  const char* summary = nullptr;
  std::vector<const char*> aliases{};
  std::vector<Option> options{};
  Collector collector{};
  void (*report)(const Call&, const Report&) = nullptr;
};

namespace detail {

// The C descriptor of the plugin that `Describe` returns.
template <Plugin (*Describe)()>
class Exported {
 public:
  static const aorta_plugin* entry() noexcept {
    try {
      return &instance().descriptor_;
    } catch (...) {
      return nullptr;
    }
  }

 private:
  static const Exported& instance() {
    static const Exported exported;
    return exported;
  }
  static const Collector& collector() { return instance().plugin_.collector; }

  Exported() : plugin_(Describe()) {
    plugin_.aliases.push_back(nullptr);
    for (const auto& option : plugin_.options) {
      options_.push_back(
          {sizeof(aorta_option), option.name, option.help, option.default_value, option.choices, option.type, 0});
    }
    for (const auto& option : options_) option_list_.push_back(&option);
    option_list_.push_back(nullptr);

    const auto& given = plugin_.collector;
    collector_ = {sizeof collector_,
                  given.metric_prefix,
                  given.folder,
                  given.chatter_pattern,
                  given.wrap_order,
                  given.configure ? configure : nullptr,
                  given.probe ? probe : nullptr,
                  given.prepare ? prepare : nullptr,
                  given.finish ? finish : nullptr,
                  given.recognise ? recognise : nullptr,
                  given.read ? read : nullptr};
    descriptor_ = {sizeof descriptor_,
                   AORTA_ABI_MAJOR,
                   AORTA_ABI_MINOR,
                   plugin_.name,
                   plugin_.version,
                   plugin_.summary,
                   plugin_.aliases.data(),
                   option_list_.data(),
                   given.read || given.sample ? &collector_ : nullptr,
                   plugin_.report ? &reporter_ : nullptr,
                   extension};
  }

  static aorta_status configure(const aorta_call* call, const aorta_setup* setup) {
    return guard(call, [&] { collector().configure(Call(call), Setup(setup)); });
  }
  static aorta_status probe(const aorta_call* call, const aorta_probe* found) {
    return guard(call, [&] { found->describe(found, collector().probe(Call(call), to_strings(found->argv)).c_str()); });
  }
  static aorta_status prepare(const aorta_call* call, const aorta_launch* launch) {
    return guard(call, [&] { collector().prepare(Call(call), Launch(launch)); });
  }
  static aorta_status finish(const aorta_call* call, const aorta_input* input) {
    return guard(call, [&] { collector().finish(Call(call), Input(input)); });
  }
  static aorta_status recognise(const aorta_call* call, const aorta_candidate* candidate, uint32_t* claimed) {
    return guard(call, [&] {
      *claimed = collector().recognise(Call(call), candidate->path, candidate->is_folder != 0) ? 1 : 0;
    });
  }
  static aorta_status read(const aorta_call* call, const aorta_input* input, const aorta_sink* sink) {
    return guard(call, [&] { collector().read(Call(call), Input(input), Sink(sink)); });
  }
  static aorta_status attach(const aorta_call* call, const aorta_launch* launch, uint64_t pid, int64_t duration_ns) {
    return guard(call, [&] { collector().attach(Call(call), Launch(launch), pid, duration_ns); });
  }
  static aorta_status sample(const aorta_call* call, const aorta_sampling* sampling) {
    return guard(call, [&] { collector().sample(Call(call), Sampling(sampling)); });
  }
  static const void* extension(const char* id) {
    static const aorta_sampler sampler{sizeof sampler, sample};
    if (collector().sample != nullptr && std::string_view(id) == AORTA_SAMPLER_EXTENSION) return &sampler;
    static const aorta_attach table{sizeof table, attach};
    return collector().attach != nullptr && std::string_view(id) == AORTA_ATTACH_EXTENSION ? &table : nullptr;
  }
  static aorta_status report(const aorta_call* call, const aorta_report* output) {
    return guard(call, [&] { instance().plugin_.report(Call(call), Report(output)); });
  }

  Plugin plugin_;
  std::vector<aorta_option> options_;
  std::vector<const aorta_option*> option_list_;
  aorta_collector collector_{};
  aorta_reporter reporter_{sizeof(aorta_reporter), report};
  aorta_plugin descriptor_{};
};

}  // namespace detail
}  // namespace aorta::sdk

// `describe` is a function that returns an aorta::sdk::Plugin.
#define AORTA_DEFINE_PLUGIN(describe) \
  extern "C" const aorta_plugin* aorta_plugin_entry() { return ::aorta::sdk::detail::Exported<describe>::entry(); }
