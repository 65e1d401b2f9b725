#include "core/judge/statistics/estimates.hpp"
#include "core/measure/summarizer.hpp"
#include "support/averages.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {

TEST_CASE("Quantiles are exact until compacted, and within 1% after, in any order of merging") {
  Dice dice(9);
  for (int round = 0; round < 100; ++round) {
    std::array<Distribution, 3> parts;
    std::vector<double> values;
    for (auto count = 1 + dice.below(500); count > 0; --count) {
      const auto value = static_cast<std::int64_t>(dice.engine()() >> (20 + dice.below(44)));
      values.push_back(static_cast<double>(value));
      parts.at(dice.below(3)).add(value);
      if (round % 2 == 1 && dice.below(100) == 0) parts.at(dice.below(3)).compact();
    }
    parts[0].merge(std::move(parts[1]));
    parts[0].merge(std::move(parts[2]));
    std::ranges::sort(values);
    for (const double q : {0.0, 0.5, 0.99, 1.0})
      REQUIRE(is_near(parts[0].quantile(q), percentile(values, q), round % 2 == 1 ? 0.01 : 1e-12));
  }
}

TEST_CASE("Launch filters do not depend on the order of rows, or on how streams share them") {
  Dice dice(10);
  for (int round = 0; round < 200; ++round) {
    Filter filter;
    filter.skip_first = dice.below(5);
    const auto first = 1 + dice.below(10);
    if (round % 2 == 0) filter.dispatch = {{first, first + dice.below(10)}};
    Summarizer summarizer(filter, {});
    std::vector<aorta_dispatch> records(60);
    std::map<std::pair<aorta_name, int>, std::uint64_t> launches;
    std::int64_t expected = 0;
    for (std::size_t at = 0; at < records.size(); ++at) {
      auto& record = records[at];
      record.name = summarizer.names().intern(dice.below(2) == 0 ? "a" : "b", true);
      record.device = static_cast<int>(dice.below(2));
      record.dispatch_id = at + 1;
      record.end_ns = static_cast<std::int64_t>(1 + dice.below(100'000));
      const auto number = ++launches[{record.name, record.device}];
      const bool in_range = filter.dispatch.empty() || (number >= first && number <= filter.dispatch[0].last);
      if (number > filter.skip_first && in_range) expected += record.end_ns;
    }
    std::shuffle(records.begin(), records.end(), dice.engine());
    const auto process = summarizer.open_process({});
    for (std::size_t part = 0; part < 3; ++part) {
      const auto stream = process->open_stream();
      stream->add(std::span<const aorta_dispatch>(records).subspan(20 * part, 20));
      stream->close();
    }
    process->close();
    Strings warnings;
    REQUIRE(summarizer.summary(warnings).gpu_time_ns == expected);
  }
}

}  // namespace aorta
