// The page of `aorta history`: the newest run, each lasting change, and each figure from run to run.
/* global results, el, shape, section, card, remark, scale, tickText, figure, change */
/* exported historyPage */

function trendPlot(history, trend) {
  const [left, right, top] = [70, 950, 22];
  const bottom = top + (trend.kernel ? 60 : 150);
  const values = trend.values.filter((value) => value != null);
  // The scale spans at least a tenth of the figure, so that noise looks like noise.
  const y = scale([...values, 0.95 * values[0], 1.05 * values[0]], bottom, top);
  const x = (run) => left + ((right - left) * (run + 0.5)) / history.runs.length;
  const ticks = trend.kernel ? [y.ticks[0], y.ticks.at(-1)] : y.ticks;
  const grid = ticks.map((tick) => [
    shape("path", { class: "grid", d: `M${left} ${y(tick)}H${right}` }),
    shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick)),
  ]);
  const shift = (each) => {
    const at = x((each.facts.before + each.facts.at) / 2);
    return shape("g", { class: `shift ${each.verdict}` },
      shape("path", { d: `M${at} ${top - 6}V${bottom + 4}` }),
      shape("text", { x: at, y: 11, "text-anchor": "middle" },
        each.kind === "hardware" ? "hardware" : change(each.ratio)));
  };
  const run = (value, at) => value != null && [
    shape("path", { class: "level", d: `M${x(at - 0.5)} ${y(trend.levels[at] ?? value)}H${x(at + 0.5)}` }),
    shape("circle", { cx: x(at), cy: y(value), r: history.runs.length > 150 ? 1.5 : 3 },
      shape("title", {}, `${history.runs[at].name}: ${figure(value)}`)),
  ];
  return shape("svg", { class: "plot trend", viewBox: `0 0 960 ${bottom + 26}`, role: "img" }, grid,
    history.changes.filter((each) => each.cell === trend.cell && each.name === trend.name).map(shift),
    trend.values.map(run),
    shape("text", { x: left, y: bottom + 20 }, history.runs[0].name),
    shape("text", { x: right, y: bottom + 20, "text-anchor": "end" }, history.runs.at(-1).name));
}

function trendSections(history) {
  const trends = history.trends.filter((trend) => trend.values.some((value) => value != null));
  const view = (trend) => [
    el("h3", {}, (trend.kernel ? trend.title : trend.name) + (trend.unit && `, in ${trend.unit}`)),
    trendPlot(history, trend),
  ];
  return [...new Set(trends.map((trend) => trend.cell))]
    .map((cell, at) => section(`cell-${at}`, cell, trends.filter((trend) => trend.cell === cell).map(view)));
}

function historyPage(history) {
  document.title = "aorta history";
  const hasRegressed = history.newest.some((each) => each.verdict === "worse");
  const newest = `The newest run, ${history.runs.at(-1).name}: ${results.summary_lines.join(" ")}`;
  return [
    el("header", {}, el("h1", {}, document.title), el("span", { class: "muted" }, results.overview)),
    el("section", { id: "answer" },
      card(hasRegressed ? "worse" : "", null, newest),
      history.changes.length === 0 && card("", null, "No lasting change."),
      history.changes.map((each) => [card(each.verdict, null, each.text), each.bisect && el("code", {}, each.bisect)]),
      history.warnings.map((warning) => remark("warned", "warning", warning))),
    trendSections(history),
  ];
}
