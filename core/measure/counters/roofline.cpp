#include "core/measure/counters/roofline.hpp"

#include "support/ceilings.hpp"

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

Value level_entry(double flops, const Evaluation& moved, std::optional<double> bandwidth, std::optional<double> peak,
                  std::optional<double> duration_ns) {
  const auto bytes = per_dispatch(moved);
  Value level =
      Value::Object{{"bytes", bytes}, {"intensity", nullptr}, {"attainable_gflops", nullptr}, {"bound", nullptr}};
  if (!bytes) level.set("reason", moved.reason);
  if (!bytes || *bytes < 0) return level;
  if (*bytes > 0) level.set("intensity", flops / *bytes);
  if (!bandwidth || !peak || (*bytes == 0 && flops == 0)) return level;
  if (flops == 0 && (!duration_ns || *bytes / *duration_ns < *bandwidth * least_share_that_binds)) return level;
  const bool by_memory = flops * *bandwidth < *peak * *bytes;
  level.merge({{"attainable_gflops", by_memory ? flops / *bytes * *bandwidth : *peak},
               {"bound", by_memory ? "memory" : "compute"}});
  return level;
}

}  // namespace

Roofline::Roofline(const RooflineDefinition& definition, const FormulaEvaluator& evaluator, std::string data_type)
    : definition_(definition), evaluator_(evaluator), data_type_(std::move(data_type)) {}

std::optional<double> Roofline::ceiling(const std::string& column) const {
  const auto found = evaluator_.device().find(column);
  return found != evaluator_.device().end() ? std::optional(found->second) : std::nullopt;
}

Value Roofline::roofs() const {
  const auto [vector, matrix] = peak_columns(data_type_);
  Value bandwidths = Value::Object();
  for (const auto& level : definition_.bytes) bandwidths.set(level.first, ceiling(level.first + "bw"));
  return Value::Object{{"data_type", data_type_},
                       {"vector_gflops", ceiling(vector)},
                       {"matrix_gflops", ceiling(matrix)},
                       {"bandwidths", bandwidths}};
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

Value Roofline::place(SumsView all, std::string& reason) const {
  const auto sums = fully_counted(all);
  const auto counted = evaluator_.evaluate(definition_.flops, sums);
  const auto flops = per_dispatch(counted);
  if (!flops) {
    reason = counted.reason;
    return {};
  }
  // The roof is that of the units which do most of the kernel's arithmetic, if it has been measured.
  const auto on_matrix =
      definition_.matrix_flops ? per_dispatch(evaluator_.evaluate(*definition_.matrix_flops, sums)) : 0;
  const auto [vector, matrix] = peak_columns(data_type_);
  const bool uses_matrix = ceiling(matrix) && (!ceiling(vector) || on_matrix.value_or(0) > *flops / 2);
  const auto peak = ceiling(uses_matrix ? matrix : vector);

  const auto duration_ns = evaluator_.evaluate(mean_duration(), sums).value;
  Value levels = Value::Object();
  for (const auto& [name, bytes] : definition_.bytes) {
    levels.set(name, level_entry(*flops, evaluator_.evaluate(bytes, sums), ceiling(name + "bw"), peak, duration_ns));
  }
  // Of the roof that binds it, which for a kernel without arithmetic can only be the bandwidth.
  const auto& memory = levels["hbm"];
  const auto bandwidth = ceiling("hbmbw");
  const bool is_undecided =
      *flops == 0 && memory["bound"].is_null() && memory["bytes"].is_number() && bandwidth && peak;
  Value reached;
  if (duration_ns && (is_undecided || memory["bound"].is_text())) {
    const bool by_compute = memory["bound"].text() == "compute";
    reached =
        (by_compute ? *flops / peak.value_or(1) : memory["bytes"].number() / bandwidth.value_or(1)) / *duration_ns;
  }
  Value point =
      Value::Object{{"flops", flops},           {"gflops", duration_ns ? Value(*flops / *duration_ns) : Value()},
                    {"peak_gflops", peak},      {"unit", !peak ? Value() : Value(uses_matrix ? "matrix" : "vector")},
                    {"bound", memory["bound"]}, {"reached", reached},
                    {"levels", levels}};
  if (is_undecided) {
    point.set("reason",
              "it has no floating-point work and was not seen to reach half the bandwidth; integer work, which is not "
              "counted, or latency may hold it back");
  }
  return point;
}

}  // namespace aorta
