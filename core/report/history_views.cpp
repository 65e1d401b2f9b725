#include "core/report/history_views.hpp"

#include <cmath>

#include "support/console.hpp"
#include "support/display.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

using Values = std::vector<std::optional<double>>;

// At least a tenth of the figure, so that noise looks like noise.
std::pair<double, double> drawn_range(const Values& values) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const auto value : values) {
    if (value) std::tie(low, high) = std::tuple(std::min(low, *value), std::max(high, *value));
  }
  const double margin = std::max(0.0, std::max(0.1 * std::abs(high), 1e-9) - (high - low)) / 2;
  return {low - margin, high + margin};
}

std::string spark_line(const Values& values) {
  constexpr std::size_t most_marks = 24;
  constexpr std::array bars{"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
  const auto [low, high] = drawn_range(values);
  const auto marks = std::min(values.size(), most_marks);
  std::string line;
  for (std::size_t mark = 1; mark <= marks; ++mark) {
    const auto value = values[mark * values.size() / marks - 1];
    line += value ? bars.at(static_cast<std::size_t>(std::lround(7 * (*value - low) / (high - low)))) : " ";
  }
  return line;
}

std::string history_heading(const History& history) {
  return text_of("{}, from {:.10} to {:.10}", count_of(history.runs.size(), "run"), history.runs.front().time,
                 history.runs.back().time);
}

// A run that has nothing to say needs no line for each of its cells.
Strings newest_lines(const History& history) {
  const auto alike = static_cast<std::size_t>(std::ranges::count(history.newest, Verdict::same, &Standing::verdict));
  Strings lines;
  for (const auto& standing : history.newest) {
    if (standing.verdict != Verdict::same || alike <= 3) lines.push_back(standing.text);
  }
  if (alike > 3) lines.push_back(text_of("{} cells are in line with the runs before.", alike));
  return lines;
}

std::string html_text(std::string_view text) {
  return replace_all(replace_all(printable(text), "&", "&amp;"), "<", "&lt;");
}

std::string trend_picture(const History& history, const Trend& trend) {
  const double height = trend.is_kernel ? 60 : 150;
  const auto range = drawn_range(trend.values);
  const auto x = [&](double at) { return 70 + 880 * (at + 0.5) / static_cast<double>(history.runs.size()); };
  const auto y = [&](double value) { return 22 + height * (range.second - value) / (range.second - range.first); };
  auto svg = text_of(R"(<svg viewBox="0 0 960 {}" role="img">)", height + 48);
  for (const double tick : {range.first, (range.first + range.second) / 2, range.second})
    svg += text_of(
        R"(<path class="grid" d="M70 {0:.1f}H950"/><text x="64" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)",
        y(tick), significant(tick));
  for (const auto& change : history.changes) {
    if (change.cell != trend.cell || change.name != trend.name) continue;
    svg += text_of(
        R"(<g class="change {0}"><path d="M{1:.1f} 16v{2}"/><text x="{1:.1f}" y="11" text-anchor="middle">{3}</text></g>)",
        name_of(change.verdict), x(static_cast<double>(change.before + change.at) / 2), height + 10,
        change.kind == ChangeOrigin::hardware ? "hardware" : change_text(change.ratio, {}, {}));
  }
  std::string levels;
  for (std::size_t at = 0; at < trend.values.size(); ++at) {
    const auto value = trend.values[at];
    if (!value) continue;
    const auto place = static_cast<double>(at);
    levels += text_of("M{:.1f} {:.1f}H{:.1f}", x(place - 0.5), y(trend.levels[at].value_or(*value)), x(place + 0.5));
    svg += text_of(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}: {}</title></circle>)", x(place), y(*value),
                   history.runs.size() > 150 ? 1.5 : 3, html_text(history.runs[at].name), significant(*value));
  }
  return svg +
         text_of(
             R"(<path class="level" d="{0}"/><text x="70" y="{1}">{2}</text><text x="950" y="{1}" text-anchor="end">{3}</text></svg>)",
             levels, height + 42, html_text(history.runs.front().name), html_text(history.runs.back().name));
}

constexpr const char* history_page_start = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"><title>aorta history</title>
<style>
:root { color-scheme: light dark; --panel: #f5f6f8; --muted: #59636e; --line: #d8dde3; --worse: #c0262d; --better: #14753a; --same: #2462b8 }
@media (prefers-color-scheme: dark) { :root { --panel: #1b212a; --muted: #9aa5b1; --line: #333c48; --worse: #ff8580; --better: #5fd08a; --same: #7ab4ff } }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 20px auto; padding: 0 24px; overflow-wrap: anywhere }
h3 { font-size: 14px; margin: 10px 0 0 } code { display: block; margin-top: 4px; user-select: all }
.worse { --tone: var(--worse) } .better { --tone: var(--better) }
.card { border-left: 4px solid var(--tone, var(--muted)); background: var(--panel); padding: 8px 12px; margin: 6px 0; border-radius: 4px }
text { font-size: 11px; fill: var(--tone, var(--muted)) } circle { fill: var(--muted) } .grid { stroke: var(--line) }
.level { stroke: var(--same); stroke-width: 2 } .change path { stroke: var(--tone, var(--muted)); stroke-dasharray: 4 3 }
</style></head><body><h1>aorta history</h1>
)";

bool has_values(const Trend& trend) {
  return std::ranges::any_of(trend.values, [](auto value) { return value.has_value(); });
}

}  // namespace

std::string history_text(const History& history) {
  Table table({"Cell and figure", "Oldest to newest", ">Newest", ">Noise"});
  for (const auto& trend : history.trends) {
    if (!has_values(trend)) continue;
    table.add(
        {trend.is_kernel ? "  " + short_kernel_name(trend.name, 30) : abbreviate(trend.cell + " " + trend.name, 32),
         spark_line(trend.values),
         figure_text(trend.values.back()) + (trend.values.back() && !trend.unit.empty() ? " " + trend.unit : ""),
         share_text(trend.noise)});
  }
  auto text = text_of("{}\n\n{}\n", history_heading(history), table.to_text());
  if (history.changes.empty()) text += "No lasting change.\n";
  for (const auto& change : history.changes)
    text += paragraph(change.text) + (change.bisect ? text_of("  {}\n", *change.bisect) : "");
  text += "\n" + paragraph(text_of("The newest run, {}:", history.runs.back().name));
  for (const auto& line : newest_lines(history)) text += paragraph("  " + line);
  return text;
}

std::string history_page(const History& history) {
  auto page = text_of("{}<p>{}</p>\n", history_page_start, html_text(history_heading(history)));
  page += text_of(R"(<p class="card {}">The newest run, {}: {}</p>)", history.has_regression() ? "worse" : "",
                  html_text(history.runs.back().name), html_text(join(newest_lines(history), " ")));
  if (history.changes.empty()) page += R"(<p class="card">No lasting change.</p>)";
  for (const auto& change : history.changes)
    page += text_of(R"(<p class="card {}">{}<code>{}</code></p>)", name_of(change.verdict), html_text(change.text),
                    html_text(or_none(change.bisect)));
  for (const auto& warning : history.warnings)
    page += text_of(R"(<p class="card">Warning: {}</p>)", html_text(warning));
  for (const auto& trend : history.trends) {
    if (!has_values(trend)) continue;
    if (!trend.is_kernel) page += text_of("\n<h2>{}</h2>", html_text(trend.cell));
    page += text_of("\n<h3>{}{}</h3>{}", html_text(trend.is_kernel ? short_kernel_name(trend.name, 120) : trend.name),
                    html_text(trend.unit.empty() ? "" : ", in " + trend.unit), trend_picture(history, trend));
  }
  return page + "\n</body></html>\n";
}

}  // namespace aorta
