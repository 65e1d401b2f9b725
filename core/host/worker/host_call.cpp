#include "core/host/worker/host_call.hpp"

#include <cmath>

#include <cstdlib>

#include "core/measure/counters/definitions.hpp"
#include "core/recipe/document.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr std::size_t max_warnings = 50;
constexpr std::size_t max_message_characters = 2000;

std::string plugin_message(std::string_view text) { return abbreviate(valid_utf8(text), max_message_characters); }

}  // namespace

CStrings::CStrings(const Strings& texts) {
  for (const auto& text : texts) pointers_.push_back(text.c_str());
  pointers_.push_back(nullptr);
}

const char* required_text(const char* text, const char* what) {
  if (text == nullptr) throw PluginFault(text_of("gave a null {}", what));
  return text;
}

HostCall::HostCall(const PluginCall& request) : request_(request), library_(load_library(request.plugin)) {
  call_.struct_size = sizeof call_;
  call_.host_data = this;
  call_.plugin_path = library_.path.c_str();
  call_.option = [](const aorta_call* call, const char* name) { return of(call).option(name); };
  call_.variable = [](const aorta_call* call, const char* name) { return of(call).variable(name); };
  call_.warn = [](const aorta_call* call, const char* message) {
    of(call).shielded([&] { of(call).warn(required_text(message, "warning")); });
  };
  call_.warn_of_loss = [](const aorta_call* call, const char* message) {
    of(call).lost_records_ = true;
    call->warn(call, message);
  };
  call_.fail = [](const aorta_call* call, aorta_status status, const char* message) {
    of(call).shielded([&] {
      const std::lock_guard lock(of(call).mutex_);
      of(call).message_ = plugin_message(required_text(message, "message"));
    });
    return status;
  };
  call_.extension = [](const aorta_call*, const char* id) -> const void* {
    static const aorta_metrics metrics{sizeof metrics, counters_of_metrics};
    static const aorta_yaml yaml{sizeof yaml, yaml_as_json};
    const std::string_view name = id != nullptr ? id : "";
    if (name == AORTA_METRICS_EXTENSION) return &metrics;
    return name == AORTA_YAML_EXTENSION ? &yaml : nullptr;
  };
}

const char* HostCall::yaml_as_json(const aorta_call* call, const char* path) {
  const char* json = nullptr;
  of(call).shielded([&] {
    const std::string file = required_text(path, "path");
    try {
      auto text = to_json(parse_yaml_document(read_file(file), file).to_value(), JsonStyle::compact);
      const std::lock_guard lock(of(call).mutex_);
      json = of(call).lent_texts_.emplace_back(Strings{std::move(text)}).front().c_str();
    } catch (const Error& error) {
      of(call).warn(error.what());
    }
  });
  return json;
}

const char* const* HostCall::counters_of_metrics(const aorta_call* call, const char* architecture, std::uint32_t select,
                                                 const char* name) {
  const char* const* entries = nullptr;
  of(call).shielded([&] {
    const auto& definitions = require_definitions(required_text(architecture, "architecture"));
    Strings joined;
    for (const auto& counters : definitions.select_counters(select, required_text(name, "name")))
      joined.push_back(join(counters, ","));
    entries = of(call).lent_lists_.emplace_back(of(call).lent_texts_.emplace_back(joined)).get();
  });
  return entries;
}

const char* HostCall::option(const char* name) const {
  if (name == nullptr) return nullptr;
  const auto* given = find_named(request_.options, name);
  const auto* value = given != nullptr ? given : find_named(library_.defaults, name);
  return value != nullptr ? value->c_str() : nullptr;
}

const char* HostCall::variable(const char* name) const {
  if (name == nullptr) return nullptr;
  if (const auto* changed = find_named(request_.env, name)) return *changed ? (*changed)->c_str() : nullptr;
  return std::getenv(name);
}

void HostCall::warn(std::string_view message) {
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < max_warnings) append_unique(warnings_, plugin_message(message));
  if (warnings_.size() == max_warnings) warnings_.emplace_back("further warnings are left out");
}

void HostCall::note_violation(std::string_view what) {
  warn(what);
  const std::lock_guard lock(mutex_);
  if (violations_.size() < max_warnings) append_unique(violations_, plugin_message(what));
}

void HostCall::record_current_exception() noexcept {
  const std::lock_guard lock(mutex_);
  if (!host_failure_.ok()) return;
  try {
    throw;
  } catch (const PluginFault& error) {
    host_failure_ = {Outcome::fault, error.what()};
  } catch (const SystemError& error) {
    host_failure_ = {Outcome::system_error, error.what()};
  } catch (const std::exception& error) {
    host_failure_ = {Outcome::invalid, error.what()};
  } catch (...) {
    host_failure_ = {Outcome::fault, "threw an exception through the host"};
  }
}

std::optional<Scalar> HostCall::checked_metric(const aorta_metric* given) {
  const auto metric = read_sized(given, "aorta_metric");
  const auto name = replace_all(required_text(metric.name, "metric name"), "-", "_");
  const bool is_named = !name.empty() && std::ranges::all_of(name, is_word_character);
  if (!is_named || !std::isfinite(metric.value)) {
    note_violation(
        text_of("the metric '{}' is left out: {}", name,
                is_named ? text_of("its value is {}", metric.value) : "a name is made of letters, digits and '_'"));
    return std::nullopt;
  }
  const auto better = metric.better == AORTA_BETTER_LOWER
                          ? Direction::lower
                          : (metric.better == AORTA_BETTER_HIGHER ? Direction::higher : Direction::neither);
  return Scalar{name, metric.value, valid_utf8(metric.unit != nullptr ? metric.unit : ""), better};
}

CallStatus HostCall::run(Callback name, const std::function<aorta_status(const aorta_call*)>& callback) {
  const auto* callback_name = name_of(name);
  CallStatus reply;
  try {
    const auto status = callback(&call_);
    const auto message = message_.empty() ? text_of("status {}, with no message", status) : message_;
    if (status == AORTA_INVALID) {
      reply = {Outcome::invalid, message};
    } else if (status == AORTA_UNAVAILABLE) {
      reply = {Outcome::unavailable, message};
    } else if (status != AORTA_OK) {
      reply = {Outcome::fault, text_of("failed in {}: {}", callback_name, message)};
    }
  } catch (const std::exception& error) {
    reply = {Outcome::fault, text_of("threw an exception in {}: {}", callback_name, plugin_message(error.what()))};
  } catch (...) {
    reply = {Outcome::fault, text_of("threw an exception in {}", callback_name)};
  }
  if (!host_failure_.ok()) reply = host_failure_;
  reply.warnings = warnings_;
  reply.violations = violations_;
  reply.lost_records = lost_records_;
  return reply;
}

}  // namespace aorta
