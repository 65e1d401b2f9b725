#include "core/measure/counters/roofline.hpp"

#include "schemas/gpu/ceilings.hpp"

namespace aorta {
namespace {

std::optional<double> per_dispatch(const Evaluation& count) {
  return count.value ? std::optional(*count.value / count.dispatches) : std::nullopt;
}

const Formula& mean_duration() {
  static const Formula formula{Expression("duration_ns / dispatches"), {}, true};
  return formula;
}

// Without floating-point work the intensity is 0 whatever holds the kernel back, so only its speed can tell.
constexpr double least_share_that_binds = 0.5;

RooflineLevel level_entry(double flops, const Evaluation& moved, std::optional<double> bandwidth,
                          std::optional<double> peak, std::optional<double> duration_ns) {
  const auto bytes = per_dispatch(moved);
  RooflineLevel level{.bytes = bytes};
  if (!bytes) level.reason = moved.reason;
  if (!bytes || *bytes < 0) return level;
  if (*bytes > 0) level.intensity = flops / *bytes;
  if (!bandwidth || !peak || (*bytes == 0 && flops == 0)) return level;
  if (flops == 0 && (!duration_ns || *bytes / *duration_ns < *bandwidth * least_share_that_binds)) return level;
  const bool by_memory = flops * *bandwidth < *peak * *bytes;
  level.attainable_gflops = by_memory ? flops / *bytes * *bandwidth : *peak;
  level.bound = by_memory ? Bound::memory : Bound::compute;
  return level;
}

}  // namespace

Roofline::Roofline(const RooflineDefinition& definition, const FormulaEvaluator& evaluator, std::string data_type)
    : definition_(definition), evaluator_(evaluator), data_type_(std::move(data_type)) {}

std::optional<double> Roofline::ceiling(const std::string& column) const {
  const auto found = evaluator_.device().find(column);
  return found != evaluator_.device().end() ? std::optional(found->second) : std::nullopt;
}

Roofs Roofline::roofs() const {
  const auto [vector, matrix] = peak_columns(data_type_);
  Roofs roofs{data_type_, ceiling(vector), ceiling(matrix)};
  for (const auto& level : definition_.bytes) roofs.bandwidths.push_back({level.first, ceiling(level.first + "bw")});
  return roofs;
}

SumsList Roofline::fully_counted(SumsView all) const {
  SumsList sums(all.begin(), all.end());
  const auto narrow = [&](const Formula& formula) {
    if (auto kept = evaluator_.having(formula, sums); !kept.empty()) sums = std::move(kept);
  };
  if (sums.size() == 1) return sums;
  narrow(definition_.flops);
  for (const auto& level : definition_.bytes) narrow(level.second);
  narrow(mean_duration());
  return sums;
}

std::optional<RooflinePoint> Roofline::place(SumsView all) const {
  const auto sums = fully_counted(all);
  const auto flops = per_dispatch(evaluator_.evaluate(definition_.flops, sums));
  if (!flops) return std::nullopt;
  // The roof is that of the units which do most of the kernel's arithmetic, if it has been measured.
  const auto on_matrix =
      definition_.matrix_flops ? per_dispatch(evaluator_.evaluate(*definition_.matrix_flops, sums)) : 0;
  const auto [vector, matrix] = peak_columns(data_type_);
  const bool uses_matrix = ceiling(matrix) && (!ceiling(vector) || on_matrix.value_or(0) > *flops / 2);
  const auto peak = ceiling(uses_matrix ? matrix : vector);

  const auto duration_ns = evaluator_.evaluate(mean_duration(), sums).value;
  RooflinePoint point{.flops = *flops, .peak_gflops = peak};
  if (duration_ns) point.gflops = *flops / *duration_ns;
  if (peak) point.unit = uses_matrix ? "matrix" : "vector";
  for (const auto& [name, bytes] : definition_.bytes) {
    point.levels.push_back(
        {name, level_entry(*flops, evaluator_.evaluate(bytes, sums), ceiling(name + "bw"), peak, duration_ns)});
  }
  // Of the roof that binds it, which for a kernel without arithmetic can only be the bandwidth.
  const auto memory = point.memory();
  const auto bandwidth = ceiling("hbmbw");
  const bool is_undecided = *flops == 0 && !memory.bound && memory.bytes && bandwidth && peak;
  point.bound = memory.bound;
  if (duration_ns && (is_undecided || memory.bound)) {
    const bool by_compute = memory.bound == Bound::compute;
    point.reached =
        (by_compute ? *flops / peak.value_or(1) : memory.bytes.value_or(0) / bandwidth.value_or(1)) / *duration_ns;
  }
  if (is_undecided) {
    point.reason =
        "it has no floating-point work and was not seen to reach half the bandwidth; integer work, which is not "
        "counted, or latency may hold it back";
  }
  return point;
}

}  // namespace aorta
