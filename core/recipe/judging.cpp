#include "core/recipe/judging.hpp"

#include <cmath>

namespace aorta {
namespace {

// The number before `suffix`, if the value ends in it.
std::optional<double> number_before(Node node, std::string_view suffix) {
  const auto text = trim(node.as_text());
  if (!text.ends_with(suffix)) return std::nullopt;
  node.text = std::string(text.substr(0, text.size() - suffix.size()));
  return node.as_number();
}

void read_gate(const Node& node, Judging& judging) {
  node.allow_keys({"metric", "kernel", "max_regression", "max", "min", "on_inconclusive"});
  const auto* metric = node.find("metric");
  const auto* kernel = node.find("kernel");
  if ((metric == nullptr) == (kernel == nullptr)) node.reject("a gate needs either 'metric' or 'kernel'");
  Gate gate;
  if (metric != nullptr) gate.metric = metric->as_text();
  if (kernel != nullptr) gate.kernel = kernel->as_regex();

  if (const auto* action = node.find("on_inconclusive"))
    gate.trips_if_inconclusive = action->as_choice({"warn", "fail"}) == "fail";
  for (const std::string_view key : {"min", "max"}) {
    const auto* bound = node.find(key);
    if (bound == nullptr) continue;
    const auto value = parse_number(replace_all(trim(bound->as_text()), "_", ""));
    if (!value || !std::isfinite(*value))
      bound->reject(text_of("expected a number in the figure's own unit, but found '{}'", bound->text));
    auto& limit = judging.limits.emplace_back(Limit{gate, key == "max"});
    limit.limit = *value;
    limit.limit_text = bound->text;
  }
  if (node.find("max_regression") == nullptr) {
    if (node.find("max") == nullptr && node.find("min") == nullptr)
      node.reject("the key 'max_regression' is required, or else 'max' or 'min'");
    return;
  }
  const auto& limit = node.require("max_regression");
  const auto percent = number_before(limit, "%");
  gate.relative = percent.has_value();
  gate.limit = percent ? *percent / 100 : limit.as_number();
  gate.limit_text = limit.text;
  judging.gates.push_back(std::move(gate));
}

// Either `NAME` or `NAME=TOLERANCE`, or a key with its tolerance.
SameResult read_same_result(Node node, bool is_member) {
  auto name = is_member ? node.key : node.as_text();
  if (!is_member) {
    const auto equals = name.rfind('=');
    node.text = equals == std::string::npos ? "" : name.substr(equals + 1);
    name.resize(std::min(equals, name.size()));
  }
  SameResult same{std::string(trim(name))};
  if (same.name.starts_with(SameResult::file_prefix)) {
    const auto file = same.name.substr(SameResult::file_prefix.size());
    if (file.empty() || file.starts_with('/') || contains(split(file, "/"), ".."))
      node.reject("name a file below the trial's own folder, which the command finds in $AORTA_ARTIFACT_DIR");
  }
  if (node.is_null() || trim(node.as_text()).empty()) return same;
  const auto percent = number_before(node, "%");
  if (!percent && parse_number(node.text) != 0) node.reject("give the tolerance as a percentage, such as 0.5%");
  same.tolerance = percent.value_or(0) / 100;
  return same;
}

std::vector<SameResult> read_same(const Node& node) {
  std::vector<SameResult> all;
  for (const auto& each : node.is_map() ? node.members() : node.one_or_more())
    all.push_back(read_same_result(each, node.is_map()));
  return all;
}

}  // namespace

Judging read_judging(const Node& root) {
  Judging judging;
  if (const auto* objective = root.find("objective")) {
    auto names = objective->as_texts();
    // An operator's name may hold commas.
    if (names.size() == 1 && !has_text(names[0], ":")) names = split(names[0], ",");
    if (names.empty() || trim(names[0]).empty()) objective->reject("name a metric, such as wall_time_ms");
    if (names.size() > 2)
      objective->reject("there can be two objectives at most; put limits on further metrics under 'require'");
    judging.objective = trim(names[0]);
    if (names.size() > 1) judging.second_objective = trim(names[1]);
    if (judging.second_objective == judging.objective) objective->reject("the two objectives are the same");
  }
  if (const auto* confound = root.find("confound")) {
    confound->allow_keys({"threshold", "baseline_cell"});
    if (const auto* threshold = confound->find("threshold"))
      judging.confound_threshold = threshold->as_positive_number();
    if (const auto* baseline = confound->find("baseline_cell")) judging.baseline = baseline->as_text();
  }
  if (const auto* compare = root.find("compare")) {
    compare->allow_keys({"threshold", "equal_params", "fail_on_regression"});
    if (const auto* threshold = compare->find("threshold")) {
      const auto percent = number_before(*threshold, "%");
      if (!percent || *percent >= 100) threshold->reject("give a percentage below 100, such as 2%");
      judging.threshold = *percent / 100;
    }
    if (const auto* equal = compare->find("equal_params")) judging.equal_params = equal->as_boolean();
    if (const auto* gate_all = compare->find("fail_on_regression")) judging.fail_on_regression = gate_all->as_boolean();
  }
  if (const auto* gates = root.find("gates")) {
    for (const auto& item : gates->items()) read_gate(item, judging);
  }
  if (const auto* same = root.find("same")) judging.same = read_same(*same);
  judging.requirements = read_conditions(root.find("require"));
  return judging;
}

}  // namespace aorta
