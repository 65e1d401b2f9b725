#include "schemas/results/profile.hpp"

#include "support/fields.hpp"

namespace aorta {

void SeriesRow::fields(Fields& field) {
  field("name", name);
  field("calls", calls);
  field("total_ns", total_ns);
  field("mean_ns", mean_ns);
  field("median_ns", median_ns);
  field("p99_ns", p99_ns);
  field("min_ns", min_ns);
  field("max_ns", max_ns);
  field("share", share);
  field.if_any("untimed_calls", untimed_calls);
  field.if_any("bytes", bytes);
  field.if_any("pageable_bytes", pageable_bytes);
  field.if_any("quantiles_approximate", quantiles_approximate);
}

void TallyRow::fields(Fields& field) {
  field("name", name);
  field("calls", calls);
  field("total_ns", total_ns);
}

void OperatorRow::fields(Fields& field) {
  SeriesRow::fields(field);
  field("path", path);
  field("depth", depth);
  field("source", source);
  field("kernels", kernels);
  field.if_any("shapes", shapes);
  field.if_any("tflops", tflops);
}

void InstructionRow::fields(Fields& field) {
  field("name", name);
  field("instruction", instruction);
  field("source", source);
  field("offset", offset);
  field("samples", samples);
  field("share", share);
}

void CounterTotal::fields(Fields& field) {
  field("total", total);
  field("mean", mean);
}

void MetricFigure::fields(Fields& field) {
  field("value", value);
  field("unit", unit);
  field("peak", peak);
  field.if_any("impossible", impossible);
}

void DescribedFigure::fields(Fields& field) {
  MetricFigure::fields(field);
  field("title", title);
  field("table", table);
  field("better", better);
  field("cause", is_cause);
  field.if_any("channels", channels);
}

void Limiter::fields(Fields& field) {
  field("resource", resource);
  field("metric", metric);
  field("share", share);
  field("text", text);
}

void MemoryStage::fields(Fields& field) {
  field("title", title);
  field("level", level);
  field.if_any("ends", ends);
  field("traffic", traffic);
  field("figures", figures);
  field("onward", onward);
}

void RooflineLevel::fields(Fields& field) {
  field("bytes", bytes);
  field("intensity", intensity);
  field("attainable_gflops", attainable_gflops);
  field("bound", bound);
  field.if_any("reason", reason);
}

void RooflinePoint::fields(Fields& field) {
  field("flops", flops);
  field("gflops", gflops);
  field("peak_gflops", peak_gflops);
  field("unit", unit);
  field("bound", bound);
  field("reached", reached);
  field("levels", levels);
  field.if_any("reason", reason);
}

void Roofs::fields(Fields& field) {
  field("data_type", data_type);
  field("vector_gflops", vector_gflops);
  field("matrix_gflops", matrix_gflops);
  field("bandwidths", bandwidths);
}

void CountedKernel::fields(Fields& field) {
  field("name", name);
  field("total_ns", total_ns);
  field("counters", counters);
  field("roofline", roofline);
  field.if_any("limiter", limiter);
}

void Profile::fields(Fields& field) {
  field.if_any("architecture", architecture);
  field.if_any("metrics", metrics);
  field.if_any("counters", counters);
  field.if_any("roofs", roofs);
  field.if_any("memory", memory);
  field.if_any("operators", operators);
  field.if_any("operator_coverage", operator_coverage);
  field.if_any("instructions", instructions);
  field.if_any("kernels", kernels);
}

void RankRow::fields(Fields& field) {
  field("rank", rank);
  field("host", host);
  field("calls", calls);
  field("total_ns", total_ns);
  field("compute_ns", compute_ns);
  field("collective_ns", collective_ns);
  field("collective_share", collective_share);
}

void StragglerKernel::fields(Fields& field) {
  field("name", name);
  field("calls", calls);
  field("total_ns", total_ns);
  field("others_ns", others_ns);
  field("excess_ns", excess_ns);
}

void RankBalance::fields(Fields& field) {
  field("rank_count", rank_count);
  field("trials", trials);
  field("imbalance", imbalance);
  field("collective_share", collective_share);
  field("straggler", straggler);
  field("straggler_trials", straggler_trials);
  field("straggler_kernels", straggler_kernels);
}

}  // namespace aorta
