#include "core/measure/overlong.hpp"

#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {

void OverlongWatch::check_overlap(const Span& one, const Span& other) {
  // Kernels that launch their successors early overlap them a little, and those of one graph may run side by side.
  constexpr std::int64_t least_overhang_ns = 50'000;
  const auto& [inner, outer] = one.start_ns > other.start_ns ? std::tie(one, other) : std::tie(other, one);
  const bool is_one_graph = inner.correlation != 0 && inner.correlation == outer.correlation;
  if (inner.start_ns == outer.start_ns || inner.end_ns >= outer.end_ns || is_one_graph) return;
  if (outer.length_ns() - inner.length_ns() > std::max(least_overhang_ns, inner.length_ns()) &&
      outer.length_ns() > longest_.length_ns())
    longest_ = outer;
}

void OverlongWatch::merge(const OverlongWatch& other) {
  if (other.longest_.length_ns() > longest_.length_ns()) longest_ = other.longest_;
}

std::optional<std::string> OverlongWatch::warning(const NameTable& names) const {
  if (longest_.name == 0) return std::nullopt;
  return text_of(
      "a launch of {} lasts {} and encloses later launches on its own stream, so the profiler probably gave it a late "
      "end. It counts as recorded, and the totals may be too high; the medians are not affected.",
      short_kernel_name(names.text(longest_.name), 60), duration_text(longest_.length_ns()));
}

}  // namespace aorta
