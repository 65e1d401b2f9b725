#pragma once

#include <aorta/records.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "core/measure/distribution.hpp"
#include "schemas/results/profile.hpp"

namespace aorta {

// Calls and their summed time.
struct Tally {
  std::uint64_t calls = 0;
  std::uint64_t untimed_calls = 0;
  std::int64_t total_ns = 0;
  bool calls_unknown = false;
  bool overflowed = false;

  void add_time(std::int64_t ns) { overflowed |= __builtin_add_overflow(total_ns, ns, &total_ns); }
  void merge(const Tally& other);
  bool has_time() const { return !overflowed && (calls_unknown || calls == 0 || calls > untimed_calls); }
  std::optional<std::int64_t> known_calls() const {
    return calls_unknown ? std::nullopt : std::optional<std::int64_t>(calls);
  }
  std::optional<std::int64_t> known_total() const { return has_time() ? std::optional(total_ns) : std::nullopt; }
  std::optional<double> share_of(const Tally& whole) const;
};

// All that is kept about the calls of one name.
class Series {
 public:
  void add(std::int64_t ns) {
    ++tally_.calls;
    tally_.add_time(ns);
    min_ns_ = std::min(min_ns_, ns);
    max_ns_ = std::max(max_ns_, ns);
    durations_.add(ns);
  }
  void add_untimed() {
    ++tally_.calls;
    ++tally_.untimed_calls;
  }
  void add_bytes(std::uint64_t bytes, bool is_pageable) {
    bytes_ += bytes;
    pageable_bytes_ += is_pageable ? bytes : 0;
  }
  void add(const aorta_total& total);
  void merge(Series&& other);

  // Gives up exact quantiles, if they cost more memory than a histogram would.
  void save_memory() {
    if (durations_.exact_count() > 256) durations_.compact();
  }

  const Tally& tally() const { return tally_; }
  SeriesRow row(const std::string& name, const Tally& whole);

 private:
  Tally tally_;
  std::int64_t min_ns_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t max_ns_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t pageable_bytes_ = 0;
  bool extremes_unknown_ = false;
  bool quantiles_unknown_ = false;
  Distribution durations_;
};

}  // namespace aorta
