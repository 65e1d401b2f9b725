#include "plugins/shared/tidy_tables.hpp"

#include <cmath>

namespace aorta {
namespace {

using AddRow = TidyTable::AddRow;

void cell_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  add({cell.name, cell.baseline, cell.trials, cell.passed_count, cell.failed_count, cell.error_count, cell.failure_rate,
       cell.top_failure, cell.confound});
}

void setting_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& [name, value] : cell.params) add({cell.name, "param", name, value});
  for (const auto& [name, value] : cell.env) add({cell.name, "env", name, value});
}

void trial_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  const auto& samples = cell.samples;
  for (std::size_t at = 0; at < samples.trial.size(); ++at) {
    const auto id = samples.place.at(at);
    const auto place = id ? cell.places.at(*id) : Placement();
    Strings missing;
    if (!samples.missing_ranks.empty()) {
      for (const auto rank : samples.missing_ranks.at(at)) missing.push_back(std::to_string(rank));
    }
    add({cell.name, samples.trial[at], samples.verdict.at(at), samples.exit_code.at(at),
         id ? Value(place.host) : Value(), place.device, place.job,
         missing.empty() ? Value() : Value(join(missing, " ")),
         samples.warmup_steps.empty() ? std::nullopt : samples.warmup_steps.at(at)});
  }
}

void metric_rows(const Results& outline, const CellResult& cell, const AddRow& add) {
  const auto& samples = cell.samples;
  for (const auto& metric : outline.metrics) {
    const auto values = value_named(samples.metrics, metric.name);
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at])
        add({cell.name, samples.trial.at(at), samples.verdict.at(at), metric.name, values[at], metric.unit});
    }
  }
}

void kernel_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& each : cell.kernels)
    add({cell.name, each.name, each.calls, each.total_ns, each.mean_ns, each.share});
}

void rank_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& each : or_none(cell.ranks))
    add({cell.name, each.rank, each.host, each.calls, each.total_ns, each.compute_ns, each.collective_ns,
         each.collective_share});
}

void balance_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  if (const auto& balance = cell.rank_balance)
    add({cell.name, balance->rank_count, balance->trials, balance->imbalance, balance->collective_share,
         balance->straggler, balance->straggler_trials});
}

void straggler_kernel_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  const auto& balance = or_none(cell.rank_balance);
  for (const auto& each : balance.straggler_kernels)
    add({cell.name, balance.straggler, each.name, each.calls, each.total_ns, each.others_ns, each.excess_ns});
}

void evidence_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& each : cell.evidence)
    add({cell.name, each.id, each.trials, each.trial, each.log, each.line, each.text});
}

Value::Array comparison_row(const ComparisonRow& each) {
  return {each.baseline, each.candidate, each.kind, each.name,    each.baseline_value, each.candidate_value,
          each.ratio,    each.low,       each.high, each.verdict, each.more_trials};
}

void attribution_rows(const Results& outline, const AddRow& add) {
  for (const auto& attribution : outline.attributions) {
    for (const auto& each : attribution.kernels)
      add({attribution.baseline, attribution.candidate, each.name, each.change, each.replaces, each.delta_ns,
           each.share, each.from_calls_ns, each.from_time_per_call_ns});
  }
}

void kernel_metric_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& kernel : cell.kernels) {
    for (const auto& [metric, value] : kernel.metrics) {
      const auto* described = or_none(cell.profile).metric(metric);
      add({cell.name, kernel.name, metric, value, described != nullptr ? Value(described->unit) : Value(),
           described != nullptr ? described->peak : std::nullopt});
    }
  }
}

void counter_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& kernel : or_none(cell.profile).kernels) {
    for (const auto& [counter, values] : kernel.counters)
      add({cell.name, kernel.name, counter, values.total, values.mean});
  }
}

void roofline_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& kernel : or_none(cell.profile).kernels) {
    const auto& point = or_none(kernel.roofline);
    for (const auto& [name, level] : point.levels)
      add({cell.name, kernel.name, name, point.flops, level.bytes, level.intensity, point.gflops,
           level.attainable_gflops, level.bound});
  }
}

void operator_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& each : or_none(or_none(cell.profile).operators))
    add({cell.name, each.path, each.name, each.depth, each.source, each.calls, each.total_ns, each.share});
}

void instruction_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& each : or_none(or_none(cell.profile).instructions))
    add({cell.name, each.name, each.instruction, each.source, each.offset, each.samples, each.share});
}

void conclusion_rows(const Results& outline, const AddRow& add) {
  for (const auto& each : outline.conclusions)
    add({each.cell, each.metric, each.ratio, each.verdict, each.withheld ? 1 : 0, each.text,
         join(each.cautions, "\n")});
}

void caution_rows(const Results& outline, const AddRow& add) {
  for (const auto& each : outline.cautions) add({each.cell, each.kind, each.text});
}

void best_rows(const Results& outline, const AddRow& add) {
  if (!outline.best) return;
  add({outline.best->cell, outline.headline_metric, "best"});
  for (const auto& cell : outline.best->tied_with) add({cell, outline.headline_metric, "tied"});
}

void cause_rows(const Results& outline, const AddRow& add) {
  for (const auto& conclusion : outline.conclusions) {
    for (const auto& each : conclusion.causes)
      add({conclusion.cell, each.cause, each.name, each.change_ns, each.share});
  }
}

void timeline_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  if (!cell.timeline) return;
  for (const auto cause : all_causes) {
    const auto& steps = cell.timeline->steps;
    add({cell.name, cause, cell.timeline->whole.parts[cause], steps ? Value(steps->parts[cause]) : Value()});
  }
}

void other_record_rows(const Results& /*outline*/, const CellResult& cell, const AddRow& add) {
  for (const auto& [kind, rows] :
       {std::pair{"api", &cell.api_calls}, {"copy", &cell.copies}, {"marker", &cell.markers}}) {
    for (const auto& each : *rows)
      add({cell.name, kind, each.name, each.calls, each.total_ns, each.bytes > 0 ? Value(each.bytes) : Value()});
  }
}

void gate_rows(const Results& outline, const AddRow& add) {
  for (const auto& each : outline.gates) add({each.cell, each.gate, each.status, each.message});
}

}  // namespace

const std::vector<TidyTable>& tidy_tables() {
  static const std::vector<TidyTable> tables{
      {"cells",
       {"name TEXT", "baseline TEXT", "trials INTEGER", "passed_count INTEGER", "failed_count INTEGER",
        "error_count INTEGER", "failure_rate REAL", "top_failure_detector_id TEXT", "confound TEXT"},
       cell_rows},
      {"settings", {"cell TEXT", "kind TEXT", "name TEXT", "value TEXT"}, setting_rows},
      {"trials",
       {"cell TEXT", "trial INTEGER", "verdict TEXT", "exit_code INTEGER", "host TEXT", "device TEXT", "job TEXT",
        "missing_ranks TEXT", "warmup_steps INTEGER"},
       trial_rows},
      {"metrics",
       {"cell TEXT", "trial INTEGER", "verdict TEXT", "metric TEXT", "value REAL", "unit TEXT"},
       metric_rows},
      {"kernels", {"cell TEXT", "name TEXT", "calls REAL", "total_ns REAL", "mean_ns REAL", "share REAL"}, kernel_rows},
      {"ranks",
       {"cell TEXT", "rank INTEGER", "host TEXT", "calls REAL", "total_ns REAL", "compute_ns REAL",
        "collective_ns REAL", "collective_share REAL"},
       rank_rows},
      {"rank_balance",
       {"cell TEXT", "rank_count INTEGER", "trials INTEGER", "imbalance REAL", "collective_share REAL",
        "straggler INTEGER", "straggler_trials INTEGER"},
       balance_rows},
      {"straggler_kernels",
       {"cell TEXT", "rank INTEGER", "name TEXT", "calls REAL", "total_ns REAL", "others_ns REAL", "excess_ns REAL"},
       straggler_kernel_rows},
      {"evidence",
       {"cell TEXT", "id TEXT", "trials INTEGER", "trial INTEGER", "log TEXT", "line INTEGER", "text TEXT"},
       evidence_rows},
      {"comparisons",
       {"baseline TEXT", "candidate TEXT", "kind TEXT", "name TEXT", "baseline_value REAL", "candidate_value REAL",
        "ratio REAL", "ci_low REAL", "ci_high REAL", "verdict TEXT", "more_trials INTEGER"},
       nullptr,
       nullptr,
       comparison_row},
      {"attributions",
       {"baseline TEXT", "candidate TEXT", "name TEXT", "change TEXT", "replaces TEXT", "delta_ns REAL", "share REAL",
        "from_calls_ns REAL", "from_time_per_call_ns REAL"},
       nullptr,
       attribution_rows},
      {"kernel_metrics",
       {"cell TEXT", "kernel TEXT", "metric TEXT", "value REAL", "unit TEXT", "peak REAL"},
       kernel_metric_rows},
      {"counters", {"cell TEXT", "kernel TEXT", "counter TEXT", "total REAL", "mean REAL"}, counter_rows},
      {"roofline",
       {"cell TEXT", "kernel TEXT", "level TEXT", "flops REAL", "bytes REAL", "intensity REAL", "gflops REAL",
        "attainable_gflops REAL", "bound TEXT"},
       roofline_rows},
      {"operators",
       {"cell TEXT", "path TEXT", "name TEXT", "depth INTEGER", "source TEXT", "calls INTEGER", "total_ns INTEGER",
        "share REAL"},
       operator_rows},
      {"instructions",
       {"cell TEXT", "kernel TEXT", "instruction TEXT", "source TEXT", "code_offset INTEGER", "samples INTEGER",
        "share REAL"},
       instruction_rows},
      {"gates", {"cell TEXT", "gate TEXT", "status TEXT", "message TEXT"}, nullptr, gate_rows},
      {"conclusions",
       {"cell TEXT", "metric TEXT", "ratio REAL", "verdict TEXT", "withheld INTEGER", "text TEXT", "cautions TEXT"},
       nullptr,
       conclusion_rows},
      {"cautions", {"cell TEXT", "kind TEXT", "text TEXT"}, nullptr, caution_rows},
      {"best", {"cell TEXT", "metric TEXT", "standing TEXT"}, nullptr, best_rows},
      {"causes", {"cell TEXT", "cause TEXT", "name TEXT", "change_ns REAL", "share REAL"}, nullptr, cause_rows},
      {"timeline", {"cell TEXT", "part TEXT", "recording_ns REAL", "step_ns REAL"}, timeline_rows},
      {"other_records",
       {"cell TEXT", "kind TEXT", "name TEXT", "calls INTEGER", "total_ns INTEGER", "bytes INTEGER"},
       other_record_rows}};
  return tables;
}

void visit_tidy_rows(const sdk::Report& report, const std::function<void(std::size_t, const Value::Array&)>& visit) {
  const auto each_table = [&](const auto& fill) {
    for (std::size_t at = 0; at < tidy_tables().size(); ++at) {
      fill(tidy_tables()[at], [&](Value::Array row) {
        std::ranges::replace_if(
            row, [](const Value& value) { return std::isnan(value.number()); }, Value());
        visit(at, row);
      });
    }
  };
  const auto outline = read_outline(report);
  visit_results(
      report,
      [&](const CellResult& cell) {
        each_table([&](const TidyTable& table, const auto& add) {
          if (table.of_cell != nullptr) table.of_cell(outline, cell, add);
        });
      },
      [&](const ComparisonRow& comparison) {
        each_table([&](const TidyTable& table, const auto& add) {
          if (table.of_comparison != nullptr) add(table.of_comparison(comparison));
        });
      });
  each_table([&](const TidyTable& table, const auto& add) {
    if (table.of_outline != nullptr) table.of_outline(outline, add);
  });
}

}  // namespace aorta
