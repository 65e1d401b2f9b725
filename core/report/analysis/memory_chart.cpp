#include "core/report/analysis/memory_chart.hpp"

#include <map>

#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

constexpr std::size_t chart_width = 80;
constexpr std::size_t most_boxes_across = 4;
constexpr std::size_t widest_entry = 30;

std::string padded(const std::string& text, std::size_t width, char filler = ' ') {
  return text + std::string(width - std::min(width, character_count(text)), filler);
}

// Counts are per dispatch, which the chart says once.
std::string short_figure(const DescribedFigure* figure) {
  if (figure == nullptr) return no_figure;
  if (figure->impossible) return "impossible";
  if (figure->unit == "%") return share_text(figure->value / 100);
  if (figure->unit == "bytes/dispatch") return bytes_text(figure->value);
  const auto number = figure_text(figure->value);
  return figure->unit.ends_with("/dispatch") ? number : text_of("{} {}", number, figure->unit);
}

// A figure goes below its label where both do not fit.
Strings entry_lines(const Profile& profile, const NamedList<std::string>& entries, std::size_t width) {
  Strings lines;
  for (const auto& [name, id] : entries) {
    auto label = printable(name);
    const auto figure = abbreviate(printable(short_figure(profile.metric(id))), width);
    if (character_count(label) + character_count(figure) >= width)
      lines.push_back(abbreviate(std::exchange(label, ""), width));
    lines.push_back(padded(label, width - character_count(figure)) + figure);
  }
  return lines;
}

using Stages = std::span<const MemoryStage>;

// Every stage gets as many lines as the tallest.
std::vector<Strings> columns_of(const Profile& profile, Stages stages, NamedList<std::string> MemoryStage::*part,
                                std::size_t width) {
  std::vector<Strings> columns;
  for (const auto& stage : stages) columns.push_back(entry_lines(profile, stage.*part, std::min(width, widest_entry)));
  const auto height = std::ranges::max(columns, {}, &Strings::size).size();
  for (auto& column : columns) column.resize(height);
  return columns;
}

// `above` is the level before, if there is one.
std::string level_text(const Profile& profile, Stages stages, Stages above) {
  const auto width = chart_width / stages.size();
  const auto inner = width - 4;
  std::string text;
  const auto add_line = [&](const auto& part_of_stage) {
    std::string line;
    for (std::size_t at = 0; at < stages.size(); ++at) line += padded(part_of_stage(at), width);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  };
  const auto add_arrows = [&](NamedList<std::string> MemoryStage::*part) {
    const auto columns = columns_of(profile, stages, part, inner);
    for (std::size_t row = 0; row < columns.front().size(); ++row) {
      add_line([&](std::size_t at) {
        return part == &MemoryStage::onward && stages[at].ends ? "" : " | " + columns[at][row];
      });
    }
  };
  add_arrows(&MemoryStage::traffic);
  // A lone box takes its arrow from the box above that leads on.
  const auto leading = std::ranges::find(above, false, &MemoryStage::ends);
  const bool follows_it = stages.size() == 1 && stages[0].traffic.empty() && leading != above.end();
  const auto shift = follows_it ? chart_width / above.size() * static_cast<std::size_t>(leading - above.begin()) : 0;
  if (!above.empty()) add_line([&](std::size_t /*at*/) { return std::string(shift, ' ') + " v"; });
  add_line([&](std::size_t at) {
    return padded(text_of("+ {} ", abbreviate(printable(stages[at].title), inner)), width - 1, '-') + "+";
  });
  const auto figures = columns_of(profile, stages, &MemoryStage::figures, inner);
  for (std::size_t row = 0; row < figures.front().size(); ++row)
    add_line([&](std::size_t at) { return text_of("| {} |", padded(figures[at][row], inner)); });
  add_line([&](std::size_t /*at*/) { return padded("+", width - 1, '-') + "+"; });
  add_arrows(&MemoryStage::onward);
  return text;
}

}  // namespace

std::string memory_chart_text(const Profile& profile) {
  std::string text;
  for (Stages rest = profile.memory, above; !rest.empty();) {
    std::size_t count = 1;
    while (count < std::min(rest.size(), most_boxes_across) && rest[count].level == rest[0].level) ++count;
    text += level_text(profile, rest.first(count), above);
    above = rest.first(count);
    rest = rest.subspan(count);
  }
  return text.empty() ? ""
                      : text_of("{}Counts are per dispatch; {} was not counted or had no traffic.\n", text, no_figure);
}

std::string memory_chart_csv(const Profile& profile) {
  std::string rows;
  for (const auto& stage : profile.memory) {
    for (const auto& [place, entries] :
         {std::pair("traffic", &stage.traffic), {"figures", &stage.figures}, {"onward", &stage.onward}}) {
      for (const auto& [label, id] : *entries) {
        if (const auto* figure = profile.metric(id))
          rows +=
              csv_row({stage.title, stage.level, place, label, id, figure->value, figure->unit, figure->impossible});
      }
    }
  }
  return rows.empty() ? "" : "stage,level,place,label,metric,value,unit,impossible\n" + rows;
}

}  // namespace aorta
