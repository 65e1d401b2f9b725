#pragma once

#include <vector>

#include "core/measure/event_log.hpp"
#include "core/measure/names.hpp"
#include "core/recipe/window.hpp"
#include "schemas/results/timeline.hpp"

namespace aorta {

// The kind of step that a serving engine's marker names.
enum class ServingPhase : std::uint8_t { none, prefill, decode, mixed, speculation };
constexpr auto names_of(ServingPhase /*any*/) {
  return std::array{"other", "prefill", "decode", "prefill with decode", "speculation"};
}

// Whose code a file is, by libraries.toml. A later one is a better place to show.
enum class Owner : std::uint8_t { plumbing, framework, user };
constexpr auto names_of(Owner /*any*/) { return std::array{"plumbing", "framework", "own"}; }

// What a range of the host does.
struct RangeMeaning {
  bool launches : 1 = false;
  bool launches_kernels : 1 = false;  // so that it must have a kernel record
  bool launches_graph : 1 = false;
  bool waits : 1 = false;
  bool copies : 1 = false;
  bool allocates : 1 = false;      // or frees
  bool drains_device : 1 = false;  // it waits for every stream
  bool awaits_event : 1 = false;
  bool begins_capture : 1 = false;  // launches then go into a graph, and do not run
  bool ends_capture : 1 = false;
  bool marks_step : 1 = false;
  bool is_aten : 1 = false;
  ServingPhase phase = ServingPhase::none;
};

// Says what events are, by their roles where a collector gave those, and otherwise by their names. Each name is
// looked at once.
class Meanings {
 public:
  static constexpr std::size_t most_classes = 16;  // any further ones count as the last

  Meanings(const NameTable& names, const Window& window) : names_(names), window_(window) {}

  const NameTable& names() const { return names_; }
  RangeMeaning of(const HostEvent& event);
  // Of a frame.
  Owner owner_of(const HostEvent& frame);
  // Computing, communication or a copy.
  Cause cause_of(const GpuEvent& event);
  // An index into class_names().
  std::size_t class_of(const GpuEvent& event);
  const Strings& class_names() const { return class_names_; }

 private:
  RangeMeaning read_name(const std::string& text) const;

  const NameTable& names_;
  const Window& window_;
  std::vector<std::optional<RangeMeaning>> ranges_;  // these three by name
  std::vector<std::optional<Owner>> owners_;
  std::vector<std::optional<std::uint8_t>> classes_;
  Strings class_names_{"copy", "communication"};
};

}  // namespace aorta
