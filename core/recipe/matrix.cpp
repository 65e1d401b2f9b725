#include "core/recipe/matrix.hpp"

#include "core/recipe/cells.hpp"
#include "core/recipe/scaling.hpp"

namespace aorta {
namespace {

class Substitution {
 public:
  Substitution(const Variables& params, const NamedList<Strings>& words, const std::string& origin)
      : params_(params), words_(words), origin_(origin) {}

  // One pass, so that a value which holds braces is not expanded again.
  std::string in_text(std::string_view text) {
    std::string out;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const auto close = text[at] == '{' ? text.find_first_of("{}", at + 1) : std::string_view::npos;
      const auto* param = close != std::string_view::npos && text[close] == '}'
                              ? find_variable(params_, text.substr(at + 1, close - at - 1))
                              : nullptr;
      if (param == nullptr) {
        out += text[at];
      } else {
        out += spent(or_none(param->value));
        at = close;
      }
    }
    return out;
  }

  Strings in_argv(const Strings& argv) {
    Strings out;
    for (const auto& word : argv) {
      const auto* several =
          word.starts_with('{') && word.ends_with('}') ? find_named(words_, word.substr(1, word.size() - 2)) : nullptr;
      if (several == nullptr) out.push_back(in_text(word));
      for (const auto& each : several != nullptr ? *several : Strings()) out.push_back(spent(each));
    }
    return out;
  }

 private:
  std::string spent(std::string text) {
    bytes_ += sizeof(std::string) + text.size();
    if (bytes_ > most_plan_bytes) refuse_plan_size(origin_);
    return text;
  }

  const Variables& params_;
  const NamedList<Strings>& words_;
  const std::string& origin_;
  std::size_t bytes_ = 0;
};

}  // namespace

Matrix::Matrix(const Node& root)
    : axes_(read_axes(root)),
      conditions_(read_conditions(root.find("only_if"))),
      shared_{.env = root.find("env") != nullptr ? read_variables(*root.find("env")) : Variables(),
              .command = read_argv(root.find("command")),
              .setup = read_argv(root.find("setup")),
              .prepare = read_argv(root.find("prepare")),
              .launcher = root.find("launcher") != nullptr ? read_launcher(*root.find("launcher")) : Strings(),
              .service = read_argv(root.find("service") != nullptr ? root.find("service")->find("command") : nullptr)},
      origin_(root.origin) {
  Strings names;
  for (const auto& axis : axes_) {
    names.push_back(axis.name);
    auto& operands = operands_.emplace_back();
    for (const auto& setting : axis.settings) operands.push_back(operand_of(setting.value));
  }
  for (const auto& condition : conditions_) condition.allow_names(names, "axis");
}

double Matrix::combinations() const {
  double count = 1;
  for (const auto& axis : axes_) count *= static_cast<double>(axis.settings.size());
  return count;
}

bool Matrix::allows(const Point& point) const {
  const Expression::Lookup lookup = [this, &point](const Expression::Reference& reference) {
    const auto axis = static_cast<std::size_t>(std::ranges::find(axes_, reference.name, &Axis::name) - axes_.begin());
    return operands_[axis][point[axis]];
  };
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    try {
      return condition.expression.holds(lookup);
    } catch (const Error& error) {
      condition.source.reject(text_of("for the cell {}: {}", name_at(point), error.what()));
    }
  });
}

bool Matrix::advance(Point& point) const {
  for (auto axis = axes_.size(); axis-- > 0;) {
    if (++point[axis] < axes_[axis].settings.size()) return true;
    point[axis] = 0;
  }
  return false;
}

std::string Matrix::name_at(const Point& point) const {
  Strings labels;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) labels.push_back(axes_[axis].settings[point[axis]].label);
  return labels.empty() ? "default" : folder_name(join(labels, "-"));
}

Cell Matrix::cell_at(const Point& point) const {
  auto cell = shared_;
  cell.name = name_at(point);
  cell.env.clear();
  NamedList<Strings> words;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto& setting = axes_[axis].settings[point[axis]];
    apply_setting(cell, setting);
    cell.settings.push_back({axes_[axis].name, setting.value});
    words.insert(words.end(), setting.words.begin(), setting.words.end());
  }
  for (const auto& variable : shared_.env) {
    if (find_variable(cell.env, variable.name) == nullptr) cell.env.push_back(variable);
  }
  Substitution substitution(cell.params, words, origin_);
  for (auto* argv : {&cell.command, &cell.setup, &cell.prepare, &cell.launcher, &cell.service})
    *argv = substitution.in_argv(*argv);
  for (auto& variable : cell.env) {
    if (variable.value) variable.value = substitution.in_text(*variable.value);
  }
  return cell;
}

std::optional<Point> Matrix::point_of(const Cell& cell) const {
  if (cell.settings.size() != axes_.size()) return std::nullopt;
  Point point;
  for (const auto& [name, settings] : axes_) {
    const auto setting = std::ranges::find(settings, value_named(cell.settings, name), &Setting::value);
    if (setting == settings.end()) return point_named(cell.name);  // text that is not UTF-8 is stored changed
    point.push_back(static_cast<std::uint32_t>(setting - settings.begin()));
  }
  return point;
}

bool Matrix::match_name(std::string_view rest, Point& point) const {
  if (point.size() == axes_.size()) return rest.empty();
  for (std::uint32_t at = 0; const auto& setting : axes_[point.size()].settings) {
    point.push_back(at++);
    if (rest.starts_with(setting.label + "-") && match_name(rest.substr(setting.label.size() + 1), point)) return true;
    point.pop_back();
  }
  return false;
}

std::optional<Point> Matrix::point_named(const std::string& name) const {
  Point point;
  return match_name(name + "-", point) ? std::optional(point) : std::nullopt;
}

std::size_t bytes_of(const Cell& cell) {
  std::size_t bytes = 0;
  for (const auto* words :
       {&cell.mitigations, &cell.command, &cell.setup, &cell.prepare, &cell.launcher, &cell.service}) {
    for (const auto& word : *words) bytes += sizeof(std::string) + word.size();
  }
  for (const auto* variables : {&cell.env, &cell.params}) {
    for (const auto& [name, value] : *variables) bytes += sizeof(Variable) + name.size() + or_none(value).size();
  }
  return bytes;
}

void refuse_plan_size(const std::string& origin) {
  fail("{}: too large once it is expanded into cells; the limit is {} MiB. Split the sweep.", origin,
       most_plan_bytes >> 20U);
}

}  // namespace aorta
