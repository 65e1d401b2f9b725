#include "core/trial/figures/known_logs.hpp"

#include <cmath>
#include <map>

#include "core/recipe/document.hpp"
#include "core/trial/figures/outputs.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// A regular expression whose groups are known by name.
class NamedPattern {
 public:
  NamedPattern(const Node& node, const Strings& needs_one_of)
      : regex_(node.as_regex()), groups_(regex_.named_groups()) {
    if (std::ranges::none_of(needs_one_of, [&](const std::string& name) { return has(name); }))
      node.reject(text_of("it needs a group such as (?<{}>...)", needs_one_of.front()));
  }

  const Regex& regex() const { return regex_; }
  bool has(std::string_view name) const { return std::ranges::count(groups_, name, &Group::first) > 0; }

  std::string_view text(const Regex::Match& match, std::string_view name) const {
    const auto group = std::ranges::find(groups_, name, &Group::first);
    return group != groups_.end() ? match.groups[group->second].value_or("") : "";
  }

  std::optional<double> number(const Regex::Match& match, std::string_view name) const {
    return parse_number(replace_all(trim(text(match, name)), ",", ""));
  }

 private:
  using Group = std::pair<std::string, std::size_t>;
  Regex regex_;
  std::vector<Group> groups_;
};

// One entry of logs.toml, which explains the keys.
struct LogFormat {
  std::string name;
  std::optional<NamedPattern> steps{};
  std::optional<NamedPattern> loss{};
  std::string rate{};
  bool is_since_start = false;
  bool is_redrawn = false;
};

LogFormat read_log_format(const Node& node) {
  node.allow_keys({"name", "steps", "rate", "since_start", "loss", "redrawn"});
  LogFormat format{node.require("name").as_text()};
  if (const auto* steps = node.find("steps")) format.steps.emplace(*steps, Strings{"ms", "s", "steps_per_s", "rate"});
  if (const auto* loss = node.find("loss")) format.loss.emplace(*loss, Strings{"loss"});
  if (format.steps && format.steps->has("rate")) format.rate = node.require("rate").as_text();
  if (const auto* flag = node.find("since_start")) format.is_since_start = flag->as_boolean();
  if (const auto* flag = node.find("redrawn")) format.is_redrawn = flag->as_boolean();
  return format;
}

const std::vector<LogFormat>& log_formats() {
  static const auto formats = [] {
    std::vector<LogFormat> all;
    for (const auto& node : read_table_entries("AORTA_LOGS_PATH", "logs.toml", "format"))
      all.push_back(read_log_format(node));
    return all;
  }();
  return formats;
}

// The lines of one loop in a log, turned into steps.
class LoggedLoop {
 public:
  void add(const LogFormat& format, double cost, std::optional<double> step) {
    if (!step) return steps.add(cost);
    // Several ranks print the same step, not always in order. A large step back is a new epoch.
    if (last_step_ && *step <= *last_step_ && 2 * *step > *last_step_) return;
    const bool starts = !last_step_ || *step < *last_step_;
    if (starts) cost_so_far_ = 0;
    // A log that was resumed starts at a high step, which is not the number of steps that it has run.
    auto count = starts ? (format.is_since_start ? *step : 1) : *step - *last_step_;
    if (count <= 0) return;
    if (format.is_since_start) {
      if (cost * *step <= cost_so_far_) return;  // by rounding
      cost = (cost * *step - std::exchange(cost_so_far_, cost * *step)) / count;
    }
    last_step_ = step;
    steps.add(cost, static_cast<std::size_t>(std::min(count, 1e9)));
  }

  MeasuredSteps steps;

 private:
  std::optional<double> last_step_;
  double cost_so_far_ = 0;
};

std::optional<double> cost_in(const NamedPattern& pattern, const Regex::Match& match) {
  if (const auto ms = pattern.number(match, "ms")) return ms;
  if (const auto seconds = pattern.number(match, "s")) return 1000 * *seconds;
  auto rate = pattern.number(match, "steps_per_s");
  if (!rate) rate = pattern.number(match, "rate");
  return rate > 0 ? std::optional(1000 / *rate) : std::nullopt;
}

MeasuredSteps read_logged_steps(const LogFormat& format, const Logs& logs, const std::vector<Regex>& chatter) {
  constexpr std::size_t most_loops = 100;
  const auto& pattern = format.steps.value();
  std::map<std::string, LoggedLoop> loops;
  const auto take = [&](const Regex::Match& match, const LogSearch::Locate&) {
    const auto cost = cost_in(pattern, match);
    std::string key(trim(pattern.text(match, "bar")));
    std::erase_if(key, [](char c) { return is_digit(c) || c == '.'; });
    key += pattern.text(match, "total");
    if (!cost || !std::isfinite(*cost) || (loops.size() == most_loops && !loops.contains(key))) return true;
    const auto step = pattern.number(match, "step");
    loops[key].add(format, *cost, step ? step : pattern.number(match, "count"));
    auto& source = loops[key].steps.source;
    source.items =
        pattern.number(match, "items").value_or(pattern.number(match, "items_per_s").value_or(0) * *cost / 1000);
    source.planned_steps = pattern.number(match, "total").value_or(0);
    source.bar = printable(trim(pattern.text(match, "bar")));
    return true;
  };
  std::vector searches{LogSearch{&pattern.regex(), take}};
  scan_logs(logs, searches, chatter);
  // A bar of epochs takes as long as the bar of their steps, and says less.
  double longest = 0;
  for (const auto& [key, loop] : loops) longest = std::max(longest, loop.steps.total_cost());
  MeasuredSteps chosen;
  for (auto& [key, loop] : loops) {
    if (2 * loop.steps.total_cost() >= longest && loop.steps.size() > chosen.size()) chosen = std::move(loop.steps);
  }
  chosen.source.kind = StepKind::log;
  chosen.source.name = format.name;
  if (!format.rate.empty()) chosen.rate = {format.rate, "/s", Direction::higher, MetricRole::printed};
  return chosen;
}

// The losses that a progress bar showed. A bar that is redrawn for each new loss shows them all, in order. One that is
// redrawn by the clock shows other steps in each trial, so those losses can only be compared by their steps' numbers.
class DrawnLosses {
 public:
  void add(double loss, std::int64_t step, std::int64_t total) {
    if (step < step_) earlier_steps_ += std::max(step_, total_);
    // The first drawing of a step is made as it ends. Later ones may show newer losses beside its number.
    if (step != step_ && by_step_.size() < MeasuredSteps::most_listed)
      by_step_.push_back({earlier_steps_ + step, 0, {loss}});
    if ((in_order_.empty() || loss != in_order_.back().numbers.front()) &&
        in_order_.size() < MeasuredSteps::most_listed)
      in_order_.push_back({std::ssize(in_order_) + 1, 0, {loss}});
    step_ = step;
    total_ = total;
  }
  OutputUnit unit() const {
    return 2 * std::ssize(in_order_) > earlier_steps_ + step_ ? OutputUnit::value : OutputUnit::step;
  }
  const std::vector<OutputLine>& lines() const { return unit() == OutputUnit::value ? in_order_ : by_step_; }

 private:
  std::vector<OutputLine> in_order_;
  std::vector<OutputLine> by_step_;
  std::int64_t step_ = -1;
  std::int64_t total_ = 0;
  std::int64_t earlier_steps_ = 0;  // of earlier epochs
};

// False if the logs have no loss in this format.
bool read_logged_loss(const LogFormat& format, const Recipe& recipe, const Logs& logs,
                      const std::vector<Regex>& chatter, Findings& findings) {
  const auto& pattern = format.loss.value();
  std::optional<OutputBuilder> output;
  DrawnLosses drawn;
  std::optional<double> reported;
  std::int64_t count = 0;
  const auto keep = [&](OutputUnit unit, OutputLine line) {
    if (!output) output.emplace(recipe, loss_metric, unit);
    // How many more steps run before the command has ended is a matter of chance.
    if (++count <= recipe.steps || recipe.steps == 0) reported = line.numbers.front();
    output->add(std::move(line));
  };
  const auto take = [&](const Regex::Match& match, const LogSearch::Locate&) {
    const auto whole_number = [&](const char* group) { return parse_integer(pattern.text(match, group)); };
    const auto loss = pattern.number(match, "loss");
    const auto step = whole_number("step");
    if (loss && format.is_redrawn) {
      drawn.add(*loss, step.value_or(whole_number("count").value_or(0)), whole_number("total").value_or(0));
    } else if (loss) {
      keep(step ? OutputUnit::step : OutputUnit::value, {step.value_or(count + 1), 0, {*loss}});
    }
    return true;
  };
  std::vector searches{LogSearch{&pattern.regex(), take}};
  scan_logs(logs, searches, chatter);
  for (const auto& line : drawn.lines()) keep(drawn.unit(), line);
  if (!output || !reported) return false;
  std::move(*output).finish(findings);
  if (std::isfinite(*reported))
    findings.printed.add({loss_metric, "", Direction::neither, MetricRole::other}, *reported);
  return true;
}

bool are_empty(const Logs& logs) { return logs.stdout_size() + logs.stderr_size() == 0; }

}  // namespace

MeasuredSteps recognise_steps(const Logs& logs, const std::vector<Regex>& chatter) {
  if (are_empty(logs)) return {};
  for (const auto& format : log_formats()) {
    if (!format.steps) continue;
    if (auto steps = read_logged_steps(format, logs, chatter); steps.size() > 0) return steps;
  }
  return {};
}

void recognise_loss(const Recipe& recipe, const Logs& logs, const std::vector<Regex>& chatter, Findings& findings) {
  if (are_empty(logs)) return;
  for (const auto& format : log_formats()) {
    if (format.loss && read_logged_loss(format, recipe, logs, chatter, findings)) return;
  }
}

Strings known_step_formats() {
  Strings names;
  for (const auto& format : log_formats()) {
    if (format.steps) append_unique(names, format.name);
  }
  return names;
}

}  // namespace aorta
