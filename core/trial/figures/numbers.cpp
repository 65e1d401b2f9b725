#include "core/trial/figures/numbers.hpp"

#include <algorithm>
#include <numeric>

#include "support/averages.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace aorta {

bool spells_no_finite_number(std::string_view text) {
  static const Regex spelling(
      R"((?i)^[-+]?(?:(?:nan|inf|infinity)\b|[\d.]+e\+?(?:3[1-9]\d|[4-9]\d\d)|1\.#(?:INF|IND|QNAN)|\xE2\x88\x9E))");
  return spelling.found_in(text);
}

bool has_thousands_commas(std::string_view text) {
  static const Regex grouped(R"(^-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$)");
  return has_text(text, ",") && grouped.found_in(text);
}

double reduce_values(std::span<const double> values, const std::string& how) {
  if (how == "first" || how == "last") return how == "first" ? values.front() : values.back();
  if (how == "min" || how == "max") return how == "min" ? std::ranges::min(values) : std::ranges::max(values);
  if (how == "median") return median_of({values.begin(), values.end()});
  return std::accumulate(values.begin(), values.end(), 0.0) / (how == "mean" ? static_cast<double>(values.size()) : 1);
}

PrintedUnit unit_of_number(std::string_view before, std::string_view after) {
  static const Regex unit_after(
      R"((?i)^ *(?:((?:s|sec)/(?:it|iter|step|batch)\b)|((?:[mun]?s|msec|sec|secs|seconds)\b))"
      R"(|((?:it|iters?|iterations?|steps?|batch(?:es)?)(?:/s| per s))|([a-z]*(?:/s|/sec| per sec(?:ond)?)\b)))");
  static const Regex name_before(
      R"re((?i)(?:(\b(?:\w+_)?(?:it|iters?|steps?)(?:/s|/sec|_per_s|_per_sec|_per_second)))re"
      R"re(|(\btps|throughput|/s|/sec|_per_s|_per_sec|_per_second))['")]? ?[:=] *['"]?$)re");
  if (const auto unit = unit_after.search(after.substr(0, 32))) {
    if (unit->groups[1]) return PrintedUnit::seconds_per_step;
    if (unit->groups[2]) return PrintedUnit::time;
    return unit->groups[3] ? PrintedUnit::steps_per_second : PrintedUnit::other_rate;
  }
  const auto name = name_before.search(before.substr(before.size() - std::min<std::size_t>(before.size(), 40)));
  if (!name) return PrintedUnit::unknown;
  return name->groups[1] ? PrintedUnit::steps_per_second : PrintedUnit::other_rate;
}

}  // namespace aorta
