#pragma once

#include <algorithm>

#include "gpu.hpp"

namespace aorta::telemetry {

class WeightedMean {
 public:
  void add(Figure value, double weight) {
    if (!value) return;
    sum_ += *value * weight;
    weight_ += weight;
  }
  double sum() const { return sum_; }
  double weight() const { return weight_; }
  Figure value() const { return weight_ > 0 ? Figure(sum_ / weight_) : std::nullopt; }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

inline Figure larger(Figure left, Figure right) { return std::max(left, right); }

struct Point {
  std::int64_t time_ns;
  double value;
};

// A series that waits until it is known whether the command used its GPU.
class Curve {
 public:
  void add(std::int64_t time_ns, Figure value) {
    if (!value) return;
    // Points thin out with time, so that a day's trial keeps some 15,000. The latest is always there.
    const auto count = points_.size();
    const bool crowded = count >= 2 && points_.back().time_ns - points_[count - 2].time_ns < time_ns / 2000;
    if (crowded) points_.pop_back();
    points_.push_back({time_ns, *value});
    peak_ = larger(peak_, value);
  }
  const std::vector<Point>& points() const { return points_; }
  Figure peak() const { return peak_; }

 private:
  std::vector<Point> points_;
  Figure peak_;
};

}  // namespace aorta::telemetry
