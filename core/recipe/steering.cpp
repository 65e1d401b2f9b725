#include "core/recipe/steering.hpp"

#include <cmath>

#include "core/recipe/cells.hpp"
#include "core/recipe/mitigations.hpp"

namespace aorta {
namespace {

constexpr std::int64_t usual_cap = 60;
// The finalists of a search are often alike, and telling them apart should not cost more than the search did.
constexpr std::int64_t usual_cap_of_finals = 20;

// A commit that fails one trial in ten is cleared only by a hundred that pass.
constexpr std::int64_t usual_cap_of_a_step = 200;

BisectSettings read_bisect(const Node& node) {
  node.allow_keys({"good", "bad", "good_env", "bad_env", "cell"});
  BisectSettings ends;
  if (const auto* cell = node.find("cell")) ends.cell = cell->as_text();
  if (node.find("good") != nullptr)
    std::tie(ends.good, ends.bad) = std::tuple(node.require("good").as_text(), node.require("bad").as_text());
  if (const auto* env = node.find("good_env")) ends.good_env = read_variables(*env);
  if (const auto* env = node.find("bad_env")) ends.bad_env = read_variables(*env);
  return ends;
}

bool is_auto(const Node* trials) { return trials != nullptr && lower(trim(trials->as_text())) == "auto"; }
bool is_racing(const Node& root) { return root.find("race") != nullptr && root.find("race")->as_boolean(); }

void refuse_what_cannot_be_steered(const Node& root) {
  if (const auto* stop = root.find("stop_after"))
    stop->reject(
        "it hunts for failures, and goes with none of 'trials: auto', race, search and budget; remove one of them");
  if (const auto* order = root.find("order"); order != nullptr && lower(trim(order->as_text())) == "sequential")
    order->reject("'trials: auto', race, search and budget decide round by round, so they need 'interleaved'");
}

}  // namespace

double read_seconds(const Node& node) {
  const auto text = replace_all(lower(node.as_text()), " ", "");
  const Regex part(R"(^(\d+(?:\.\d+)?)(d|h|min|ms|m|sec|s|$))");
  const NamedList<double> units{{"d", 86400},  {"h", 3600}, {"min", 60}, {"m", 60},
                                {"ms", 0.001}, {"sec", 1},  {"s", 1},    {"", 1}};
  double seconds = 0;
  std::string_view rest = text;
  for (auto match = part.search(rest); match; match = part.search(rest)) {
    seconds +=
        parse_number(match->groups[1].value_or("")).value_or(0) * value_named(units, match->groups[2].value_or(""));
    rest.remove_prefix(match->end);
  }
  if (!rest.empty() || seconds <= 0)
    node.reject(text_of("expected a time such as 90s, 30m or 2h, but found '{}'", node.text));
  return seconds;
}

bool asks_to_settle(const Node& root) {
  return is_auto(root.find("trials")) || is_racing(root) || root.find("search") != nullptr ||
         root.find("bisect") != nullptr;
}

Steering read_steering(const Node& root, std::int64_t& trials) {
  Steering steering{asks_to_settle(root), is_racing(root)};
  const auto* count = is_auto(root.find("trials")) ? nullptr : root.find("trials");
  if (count != nullptr && !parse_number(replace_all(trim(count->text), "_", "")))
    count->reject(text_of("expected a whole number or 'auto', but found '{}'", abbreviate(count->text, 80)));
  if (count != nullptr) trials = count->as_integer(1, max_trial_count);
  if (const auto* bisect = root.find("bisect")) {
    steering.bisect.emplace(read_bisect(*bisect)).has_own_cap = root.find("max_trials") != nullptr;
    trials = usual_cap_of_a_step;
  } else if (const auto* search = root.find("search")) {
    if (search->is_map()) search->allow_keys({"evaluations"});
    steering.search = {(search->is_map() ? search->require("evaluations") : *search).as_integer(1, max_cells),
                       count != nullptr ? trials : 1};
    steering.races = true;
    trials = usual_cap_of_finals;
  } else if (steering.until_settled && count == nullptr) {
    trials = usual_cap;
  }
  if (const auto* cap = root.find("max_trials")) {
    const auto most = cap->as_integer(1, max_trial_count);
    // A flag that sets the number of trials overrides a recipe's 'auto', and its cap with it.
    const bool is_fixed = count != nullptr && !steering.search;
    if (!steering.until_settled &&
        !or_none(count != nullptr ? std::optional(count->origin) : std::nullopt).starts_with("--"))
      cap->reject("it limits 'trials: auto', race or search, and none of them is asked for");
    if (steering.until_settled) trials = is_fixed ? std::min(trials, most) : most;
  }
  steering.is_capped_by_trials =
      count != nullptr && !steering.search && trials == count->as_integer(1, max_trial_count);
  if (const auto* extra = root.find("try")) {
    steering.switches = built_in_switches();
    std::ranges::move(read_switches(*extra), std::back_inserter(*steering.switches));
  }
  if (const auto* budget = root.find("budget")) steering.budget_seconds = read_seconds(*budget);
  if (steering.is_on()) refuse_what_cannot_be_steered(root);
  return steering;
}

}  // namespace aorta
