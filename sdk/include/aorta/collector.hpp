// C++17 views of what a collector's callbacks receive. collector.h states the rules of each.
#pragma once

#include <string>
#include <vector>

#include "records.hpp"

namespace aorta::sdk {

class Setup {
 public:
  explicit Setup(const aorta_setup* setup) : setup_(setup) {}
  void claim(const char* resource) const { setup_->claim(setup_, resource); }
  void set_passes(uint32_t passes) const { setup_->set_passes(setup_, passes); }
  void require_kernel(const std::string& pattern) const { setup_->require_kernel(setup_, pattern.c_str()); }

 private:
  const aorta_setup* setup_;
};

class Launch {
 public:
  explicit Launch(const aorta_launch* launch) : launch_(launch) {}
  std::vector<std::string> argv() const { return detail::to_strings(launch_->argv); }
  std::string folder() const { return launch_->folder != nullptr ? launch_->folder : ""; }
  std::string kernel_pattern() const { return launch_->kernel_pattern != nullptr ? launch_->kernel_pattern : ""; }
  uint32_t pass() const { return launch_->pass; }
  bool dry_run() const { return launch_->dry_run != 0; }
  bool operators() const { return launch_->operators != 0; }

  void set_argv(const std::vector<std::string>& argv) const {
    launch_->set_argv(launch_, detail::to_pointers(argv).data());
  }
  void set_variable(const char* name, const std::string& value) const {
    launch_->set_variable(launch_, name, value.c_str());
  }
  void unset_variable(const char* name) const { launch_->set_variable(launch_, name, nullptr); }

 private:
  const aorta_launch* launch_;
};

class Input {
 public:
  explicit Input(const aorta_input* input) : input_(input) {}
  std::vector<std::string> files() const { return detail::to_strings(input_->files); }
  std::string folder() const { return input_->folder != nullptr ? input_->folder : ""; }
  // Null for recorded data.
  const aorta_outcome* outcome() const { return input_->outcome; }

 private:
  const aorta_input* input_;
};

class Sampling {
 public:
  explicit Sampling(const aorta_sampling* sampling) : sampling_(sampling) {}

  std::vector<uint64_t> roots() const {
    std::vector<uint64_t> pids;
    for (const auto* root = sampling_->roots; *root != 0; ++root) pids.push_back(*root);
    return pids;
  }
  bool wait(int64_t duration_ns) const { return sampling_->wait(sampling_, duration_ns) != 0; }
  int64_t now_ns() const { return sampling_->now_ns(sampling_); }
  void point(const char* name, const char* unit, int32_t device, int64_t time_ns, double value) const {
    const aorta_point point{sizeof point, name, unit, time_ns, value, device, 0};
    sampling_->point(sampling_, &point);
  }
  void metric(const std::string& name, double value, const char* unit, uint32_t better) const {
    const aorta_metric metric{sizeof metric, name.c_str(), unit, value, better, 0};
    sampling_->metric(sampling_, &metric);
  }
  void remark(const std::string& message) const { sampling_->remark(sampling_, message.c_str()); }

 private:
  const aorta_sampling* sampling_;
};

// For each metric that `name` selects, the counters that it needs. `select` is an AORTA_SELECT_ constant.
inline std::vector<std::vector<std::string>> counters_of_metrics(const Call& call, const std::string& architecture,
                                                                 uint32_t select, const std::string& name) {
  const auto* metrics = static_cast<const aorta_metrics*>(call.get()->extension(call.get(), AORTA_METRICS_EXTENSION));
  if (metrics == nullptr) throw Unavailable("this aorta has no derived metrics");
  const auto* entries = metrics->counters(call.get(), architecture.c_str(), select, name.c_str());
  if (entries == nullptr) throw Invalid("'" + name + "' is not defined for " + architecture);
  std::vector<std::vector<std::string>> lists;
  for (; *entries != nullptr; ++entries) lists.push_back(detail::split_at_commas(*entries));
  return lists;
}

// Nothing if the file cannot be read, or the host is too old to read it.
inline std::optional<std::string> yaml_as_json(const Call& call, const std::string& path) {
  const auto* yaml = static_cast<const aorta_yaml*>(call.get()->extension(call.get(), AORTA_YAML_EXTENSION));
  const char* json = yaml != nullptr ? yaml->as_json(call.get(), path.c_str()) : nullptr;
  return json != nullptr ? std::optional<std::string>(json) : std::nullopt;
}

// Plain functions that may throw. One of `read` and `sample` is required.
struct Collector {
  const char* metric_prefix = nullptr;
  const char* folder = nullptr;
  const char* chatter_pattern = nullptr;
  int64_t wrap_order = 0;
  void (*configure)(const Call&, const Setup&) = nullptr;
  std::string (*probe)(const Call&, const std::vector<std::string>& argv) = nullptr;  // returns what it found
  void (*prepare)(const Call&, const Launch&) = nullptr;
  void (*finish)(const Call&, const Input&) = nullptr;
  bool (*recognise)(const Call&, const std::string& path, bool is_folder) = nullptr;
  void (*read)(const Call&, const Input&, const Sink&) = nullptr;
  void (*attach)(const Call&, const Launch&, uint64_t pid, int64_t duration_ns) = nullptr;
  void (*sample)(const Call&, const Sampling&) = nullptr;
};

}  // namespace aorta::sdk
