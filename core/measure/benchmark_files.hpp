#pragma once

#include <vector>

#include "core/model/metrics.hpp"

namespace aorta {

// One entry of a JSON file from Google Benchmark or pytest-benchmark.
struct Benchmark {
  MetricInfo metric;                // the time of one iteration
  std::vector<double> repetitions;  // pytest-benchmark has one, its median
};

// None if the file is of neither kind. Benchmarks that failed or were skipped are left out. Throws if it is damaged.
std::vector<Benchmark> read_benchmarks(const std::string& path);

}  // namespace aorta
