#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schemas/results/terms.hpp"

namespace aorta {

// Where a GPU's time went. docs/timeline.md defines each part.

// The last four are kinds of idle time; `idle` is that whose cause the recording cannot tell.
enum class Cause : std::uint8_t { kernel, communication, copy, sync, launch, host, idle };
constexpr auto names_of(Cause /*any*/) {
  return std::array{"kernel", "communication", "copy", "sync", "launch", "host", "idle"};
}
inline constexpr std::array all_causes{Cause::kernel, Cause::communication, Cause::copy, Cause::sync,
                                       Cause::launch, Cause::host,          Cause::idle};

// A stretch of time in parts that add up to it.
template <typename Number>
struct Parts {
  std::array<Number, all_causes.size()> ns{};

  Number& operator[](Cause cause) { return ns.at(static_cast<std::size_t>(cause)); }
  Number operator[](Cause cause) const { return ns.at(static_cast<std::size_t>(cause)); }
  Number idle() const {
    return (*this)[Cause::sync] + (*this)[Cause::launch] + (*this)[Cause::host] + (*this)[Cause::idle];
  }
  Number total() const {
    return (*this)[Cause::kernel] + (*this)[Cause::communication] + (*this)[Cause::copy] + idle();
  }
  void fields(Fields& field);
};

// One device, from its first event's start to its last one's end.
struct DeviceSplit {
  std::string host;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> device;
  Parts<std::int64_t> parts;
  // Of its collectives that count, where other ranks ran the same.
  std::optional<std::int64_t> collective_wait_ns;
  std::optional<std::int64_t> collective_transfer_ns;

  void fields(Fields& field);
};

// A class of kernels, a kind of copy, or what the host did while the GPU was idle.
struct Contributor {
  Cause cause = Cause::kernel;
  std::string name;
  double calls = 0;
  double total_ns = 0;    // summed, whatever overlaps it
  double exposed_ns = 0;  // of copies, communication and idle time: its share of the part
  double bytes = 0;
  bool pageable = false;

  bool is_like(const Contributor& other) const {
    return cause == other.cause && name == other.name && pageable == other.pageable;
  }
  void fields(Fields& field);
};

// One steady step or a whole recording, as the mean over the devices that did the work.
struct Breakdown {
  Parts<double> parts;
  double launches = 0;
  double waits = 0;  // of the host for the GPU
  std::vector<Contributor> contributors;

  // Adds `weight` times the other.
  void add(const Breakdown& other, double weight);
  void fields(Fields& field);
};

enum class StepOrigin { markers, pattern };
constexpr auto names_of(StepOrigin /*any*/) { return std::array{"markers", "pattern"}; }

struct Stretch {
  static constexpr bool is_tuple = true;
  Cause cause = Cause::kernel;
  std::int64_t length_ns = 0;

  void fields(Fields& field);
};

struct StepPoint {
  static constexpr bool is_tuple = true;
  std::size_t step = 0;
  std::int64_t length_ns = 0;

  void fields(Fields& field);
};

struct Steps : Breakdown {
  std::size_t count = 0;
  StepOrigin source = StepOrigin::markers;
  std::size_t steady_from = 0;  // counting from 0, and so the number of steps left out before it
  std::size_t steady_count = 0;
  std::int64_t left_out_ns = 0;  // before and after the steady steps
  std::int64_t left_out_launches = 0;
  std::int64_t left_out_kernel_ns = 0;
  std::vector<std::size_t> skipped;  // steps among the steady ones that do not count
  double step_deviation_ns = 0;      // standard deviations over the steady steps
  std::vector<double> part_deviations_ns;
  std::vector<StepPoint> times;       // of many steps, an even sample
  std::vector<Stretch> typical_step;  // the median one, in order

  bool counts(std::size_t step) const;
  // "5 steady steps of 6, found by markers; the first 31.2 ms and 412 launches are left out"
  std::string describe() const;
  void fields(Fields& field);
};

struct PhaseKernel {
  static constexpr bool is_tuple = true;

  std::string name;
  double calls = 0;
  double total_ns = 0;

  void fields(Fields& field);
};

// One kind of step, such as a server's prefill, or the steps that write a checkpoint.
struct Phase {
  std::string name;
  double count = 0;  // of its steady steps on one device
  double step_ns = 0;
  // Its markers name it. How often it comes is then up to the requests, and is no property of the program.
  bool is_marked = false;
  std::optional<Breakdown> time{};     // of one step, if there are several phases
  std::vector<PhaseKernel> kernels{};  // likewise, if it is marked

  void fields(Fields& field);
};

// The rank that the others of a process group wait for in its collectives.
struct AwaitedInGroup {
  std::string group;  // empty if the recording names none
  std::int64_t rank = 0;
  std::int64_t wait_ns = 0;  // the mean of the others, in the collectives that count

  void fields(Fields& field);
};

struct Timeline {
  std::vector<DeviceSplit> devices;
  std::optional<Steps> steps;
  std::vector<Phase> phases;
  std::optional<std::string> no_steps;  // the reason
  Breakdown whole;
  bool has_api_calls = false;
  bool has_copies = false;
  std::optional<std::string> advice;         // the option that would record both
  std::optional<std::int64_t> awaited_rank;  // that the others wait for in collectives
  std::vector<AwaitedInGroup> awaited;

  void fields(Fields& field);
};

// One part of a change in time.
struct CauseShare {
  Cause cause = Cause::kernel;
  std::optional<std::string> name;  // the kernel or class, the copy, or the host's operator
  double change_ns = 0;
  double share = 0;

  void fields(Fields& field);
};

// The time that causes divide. With `unexplained_ns`, which is within the noise, they add up to its change.
struct TimeChange {
  bool is_of_a_step = false;  // else of the whole recording
  double baseline_ns = 0;
  double candidate_ns = 0;
  double unexplained_ns = 0;

  void fields(Fields& field);
};

// "Record with --option ... to tell why", if the recording lacks what that would add; else nothing.
std::string advice_on_idle_time(const Timeline& timeline);
std::string advice_to_record_calls(bool lacks_copies, const std::optional<std::string>& option);
// "copies that nothing overlaps"
const char* words_for(Cause cause);
// "host to device, pageable"
std::string label_of(const Contributor& contributor);

}  // namespace aorta
