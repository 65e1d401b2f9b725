#pragma once

#include <aorta/records.h>

#include <memory>
#include <span>
#include <string>

#include "core/measure/names.hpp"
#include "core/model/summary.hpp"

// Where a collector's records go once the host has checked them: into a summary, or to a reporter's timeline.
namespace aorta {

struct ProcessIdentity {
  std::string host;
  std::string format;
  std::uint64_t pid = 0;
  std::int32_t rank = AORTA_NO_RANK;
  std::uint32_t pass = 0;  // later ones give only counters, samples and devices
  bool is_alone = false;
};

class StreamHandler {
 public:
  virtual ~StreamHandler() = default;
  virtual void add(std::span<const aorta_dispatch> records) = 0;
  virtual void add(std::span<const aorta_range> records) = 0;
  virtual void add(std::span<const aorta_copy> records) = 0;
  virtual void add(std::span<const aorta_total> /*records*/) {}
  virtual void add(std::span<const aorta_sample> /*records*/) {}
  virtual void add(std::span<const aorta_collective> /*records*/) {}
  virtual void add(std::span<const aorta_frame> /*records*/) {}
  virtual void add(std::span<const aorta_wait> /*records*/) {}
  virtual void add(const aorta_dispatch& /*dispatch*/, std::span<const aorta_counter> /*values*/) {}
  virtual void close() {}
};

class ProcessHandler {
 public:
  virtual ~ProcessHandler() = default;
  virtual std::unique_ptr<StreamHandler> open_stream() = 0;
  virtual void device(std::int32_t /*id*/, const std::string& /*name*/, const DeviceAttributes& /*attributes*/) {}
  virtual void close() {}
};

class RecordHandler {
 public:
  virtual ~RecordHandler() = default;
  virtual bool wants_detail() const = 0;
  virtual bool wants_shapes() const { return false; }
  virtual bool wants_links() const { return false; }
  virtual std::unique_ptr<ProcessHandler> open_process(const ProcessIdentity& identity) = 0;
  virtual void metric(const Scalar& /*metric*/) {}
  NameTable& names() { return names_; }

 private:
  NameTable names_;
};

}  // namespace aorta
