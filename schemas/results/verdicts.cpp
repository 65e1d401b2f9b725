#include "schemas/results/verdicts.hpp"

#include <cmath>
#include <tuple>

#include "support/display.hpp"
#include "support/fields.hpp"

namespace aorta {

std::pair<std::ptrdiff_t, double> decisiveness(std::optional<Verdict> verdict, std::optional<double> ratio) {
  constexpr std::array<std::optional<Verdict>, 5> order{Verdict::worse, Verdict::better, std::nullopt,
                                                        Verdict::inconclusive, Verdict::same};
  return {std::find(order.begin(), order.end(), verdict) - order.begin(),
          is_decided(verdict) ? -std::abs(std::log(std::abs(ratio.value_or(0)))) : 0};
}

std::string ComparisonRow::change() const { return change_text(ratio, low, high); }

void ComparisonRow::fields(Fields& field) {
  field("baseline", baseline);
  field("candidate", candidate);
  field("kind", kind);
  field("name", name);
  field("ratio", ratio);
  field("ci_low", low);
  field("ci_high", high);
  field("verdict", verdict);
  field("baseline_value", baseline_value);
  field("candidate_value", candidate_value);
  field("trials", trials);
  field("paired", paired);
  field("significant", significant);
  field("more_trials", more_trials);
  field.if_any("withheld", withheld);
  field.if_any("label", label);
}

void CauseEntry::fields(Fields& field) {
  CauseShare::fields(field);
  field("detail", detail);
  field("hint", hint);
}

void BestEntry::fields(Fields& field) {
  field("cell", cell);
  field("params", params);
  field("tied_with", tied_with);
  field("text", text);
  field("command", command);
  field("facts", facts);
}

void AxisShare::fields(Fields& field) {
  field("name", name);
  field("share", share);
  field("matters", matters);
}

void Interaction::fields(Fields& field) {
  field("axes", axes);
  field("share", share);
}

void ParetoFront::fields(Fields& field) {
  field("metrics", metrics);
  field("cells", cells);
}

void SteeringEndEntry::fields(Fields& field) {
  field("reason", reason);
  field("text", text);
  field("facts", facts);
}

void SearchStep::fields(Fields& field) {
  field("cell", cell);
  field("value", value);
  field("meets_requirements", meets_requirements);
}

void ConclusionEntry::fields(Fields& field) {
  field("cell", cell);
  field("verdict", verdict);
  field("metric", metric);
  field("ratio", ratio);
  field("fails_more", fails_more);
  field("withheld", withheld);
  field("text", text);
  field("cautions", cautions);
  field("unprofiled_ratio", unprofiled_ratio);
  field("findings", findings);
  field("causes", causes);
  field.if_any("time", time);
  field("facts", facts);
  field("priority", priority);
  field("notable", is_notable);
}

void GateEntry::fields(Fields& field) {
  field("gate", gate);
  field("cell", cell);
  field("status", status);
  field("message", message);
  field("facts", facts);
}

void CounterChange::fields(Fields& field) {
  field("metric", metric);
  field("title", title);
  field("unit", unit);
  field("baseline", before);
  field("candidate", after);
}

void AttributedKernel::fields(Fields& field) {
  field("name", name);
  field("change", change);
  field("replaces", replaces);
  field("delta_ns", delta_ns);
  field("share", share);
  field("from_calls_ns", from_calls_ns);
  field("from_time_per_call_ns", from_time_per_call_ns);
  field("baseline_calls", baseline_calls);
  field("candidate_calls", candidate_calls);
  field("baseline_ns", baseline_ns);
  field("candidate_ns", candidate_ns);
  field.if_any("counters", counters);
}

void Attribution::fields(Fields& field) {
  field("baseline", baseline);
  field("candidate", candidate);
  field("delta_ns", delta_ns);
  field("unlisted_delta_ns", unlisted_delta_ns);
  field("kernels", kernels);
}

}  // namespace aorta
