// Which setting matters: each axis's share, a heat map of two, and the course of a search.

const varyingAxes = (settings) => Object.keys(settings[0] ?? {}).filter((name) => settings.some((each) => each[name] !== settings[0][name]));
const objective = results.metrics.find((metric) => metric.name === results.headline_metric);
const betterOf = (a, b) => (a == null || (objective.better === "lower" ? b < a : b > a) ? b : a);

function measuredSettings() {
  const all = results.search.length > 0
    ? results.search.map((step) => ({ settings: results.settings_tried[step.cell], value: step.value }))
    : results.cells.map((cell) => ({ settings: cell.settings, value: cell.typical[objective.name]?.value }));
  return all.filter((each) => each.value != null);
}

// Where further axes vary, a square shows the best of its cells.
function heatMap(across, down) {
  const measured = measuredSettings();
  const levels = (axis) => {
    const values = [...new Set(measured.map((each) => each.settings[axis]))];
    return values.every((value) => Number.isFinite(Number(value))) ? values.sort((a, b) => a - b) : values;
  };
  const key = (x, y) => JSON.stringify([x, y]);
  const squares = new Map();
  for (const { settings, value } of measured) {
    squares.set(key(settings[across], settings[down]), betterOf(squares.get(key(settings[across], settings[down])), value));
  }
  const ranked = [...squares.values()].sort((a, b) => (objective.better === "lower" ? a - b : b - a));
  const strength = (value) => (ranked[0] === ranked.at(-1) ? 0 : Math.abs(ranked[0] * ranked.at(-1) > 0
    ? Math.log(value / ranked.at(-1)) / Math.log(ranked[0] / ranked.at(-1)) : (value - ranked.at(-1)) / (ranked[0] - ranked.at(-1))));
  const square = (value) => el("td", { class: value === ranked[0] ? "number top" : "number",
    style: value == null ? null : `background: color-mix(in srgb, var(--same) ${Math.round(55 * strength(value))}%, transparent)` }, value == null ? "" : figure(value));
  const most = 40;
  const [columns, rows] = [levels(across), levels(down)];
  if (columns.length > most || rows.length > most) return el("p", { class: "muted" }, `A heat map needs axes of at most ${most} values.`);
  return [el("table", { id: "heat-map" },
    el("tr", {}, el("th", {}, `${down} \\ ${across}`), columns.map((x) => el("th", { class: "number" }, x))),
    rows.map((y) => el("tr", {}, el("th", {}, y), columns.map((x) => square(squares.get(key(x, y))))))),
  el("p", { class: "muted" }, `${objective.name}${results.axes.length > 2 ? ", the best over the other axes" : ""}. Stronger colour is better.`)];
}

function axesSection() {
  if (results.axes.length < 2) return null;
  const names = results.axes.map((axis) => axis.name);
  const chosen = [...(results.interactions[0]?.axes ?? names)];
  const map = el("div", {}, heatMap(chosen[0], chosen[1]));
  const choose = (at) => (name) => ((chosen[at] = name), refill(map, heatMap(chosen[0], chosen[1])));
  const shares = [...results.axes.map((axis) => [axis.name, axis.share]), ...results.interactions.map((each) => [each.axes.join(" with "), each.share])];
  return section("axes", "Which setting matters", el("div", { class: "beside" },
    table(["Axis", ">Share of the variation", ""], shares.map(([name, share]) => [name, percent(share), shareBar(share)])),
    el("div", {}, names.length > 2 && el("div", { class: "controls" }, chooser("Across", names, chosen[0], choose(0)), chooser("Down", names, chosen[1], choose(1))), map)));
}

function searchSection() {
  const values = results.search.filter((step) => step.value != null).map((step) => step.value).sort((a, b) => a - b);
  if (values.length === 0) return null;
  // The worst quarter is drawn at the edge, or it would flatten the rest.
  const cut = Math.floor(values.length / 4);
  const y = scale(objective.better === "lower" ? values.slice(0, values.length - cut) : values.slice(cut), 200, 10);
  const x = scale([0, results.search.length], 70, 710);
  let best = null;
  const line = results.search.map((step, at) => {
    if (step.value == null || !step.meets_requirements) return "";
    const move = best == null ? `M${x(at + 1)} ${y(step.value)}` : `H${x(at + 1)}V${y(betterOf(best, step.value))}`;
    best = betterOf(best, step.value);
    return move;
  }).join("");
  const mark = (step, at) => {
    const title = shape("title", {}, `${step.cell}: ${step.value == null ? "failed" : figure(step.value)}`);
    return step.value == null ? shape("path", { class: "cross", d: `M${x(at + 1) - 2.5} 207l5 5m0 -5l-5 5` }, title)
      : shape("circle", { class: step.meets_requirements ? "dot" : "dot worse", cx: x(at + 1), cy: y(step.value), r: 2.5 }, title);
  };
  return section("search", "The search",
    shape("svg", { viewBox: "0 0 720 235", style: "max-width: 860px", role: "img", "aria-label": "the best so far against evaluations" },
      y.ticks.map((tick) => [shape("path", { class: "grid", d: `M70 ${y(tick)}H710` }), shape("text", { x: 64, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick))]),
      x.ticks.filter(Number.isInteger).map((tick) => shape("text", { x: x(tick), y: 230, "text-anchor": "middle" }, tickText(tick))),
      results.search.map(mark), line && shape("path", { class: "best-so-far", d: `${line}H${x(results.search.length)}` })),
    el("p", { class: "muted" }, `${objective.name} of each evaluation, and the best so far. Crosses failed. The results below are from fresh trials.`));
}
