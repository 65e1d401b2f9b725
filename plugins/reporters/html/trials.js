// A cell's trials as dots on a strip, for a column of a table.
const STRIP_WIDTH = 320;

// Where cells differ by much, bars from zero show it best. Small differences need a closer scale.
function stripScale(cells, metric) {
  const values = cells.flatMap((cell) => (cell.samples.metrics[metric] ?? []).filter((value, at) => value != null && cell.samples.verdict[at] === "pass"));
  const typical = cells.map((cell) => cell.typical[metric]?.value).filter((value) => value != null);
  const hasBars = Math.min(...typical) >= 0 && Math.max(...typical) > 1.25 * Math.min(...typical);
  return Object.assign(scale(hasBars || values.length === 0 ? [0, ...values] : values, 8, STRIP_WIDTH - 14), { hasBars });
}

function stripAxis(x, metric) {
  const { unit } = metricNamed(metric);
  const ticks = x.ticks.filter((_, at) => at % (tickText(x.ticks.at(-1)).length > 5 ? 2 : 1) === 0);
  const label = (tick, at) => tickText(tick) + (unit && unit.length <= 4 && at === ticks.length - 1 ? ` ${unit}` : "");
  return shape("svg", { width: STRIP_WIDTH, height: 18 },
    ticks.map((tick, at) => shape("text", { x: x(tick), y: 14, "text-anchor": "middle" }, label(tick, at))));
}

// With the typical value and its 95% interval. A cross is a trial that did not pass.
function trialStrip(cell, metric, x, reference, tone) {
  const typical = cell.typical[metric];
  const marks = (cell.samples.metrics[metric] ?? []).map((value, at) => {
    if (value == null) return null;
    const [left, y, outcome] = [x(value), 5 + ((at * 7) % 11), cell.samples.verdict[at]];
    const title = shape("title", {}, `trial ${cell.samples.trial[at]}: ${figure(value)} (${outcome})`);
    return outcome === "pass" ? shape("circle", { class: "dot", cx: left, cy: y, r: 3 }, title) : cross(left, y, title);
  });
  const interval = typical?.ci_low == null ? "" : `M${x(typical.ci_low)} 8v4v-2H${x(typical.ci_high)}v-2v4`;
  return shape("svg", { width: STRIP_WIDTH, height: 20, class: tone, role: "img", "aria-label": `trials of ${cell.name}` },
    shape("path", { class: "grid", d: x.ticks.map((tick) => `M${x(tick)} -3v27`).join("") }),
    typical && x.hasBars && shape("rect", { class: "bar", x: x(0), y: 2, width: x(typical.value) - x(0), height: 16 }),
    reference != null && shape("path", { class: "reference", d: `M${x(reference)} -3v27` }),
    marks,
    typical && shape("path", { class: "interval", d: `M${x(typical.value)} 2v16${interval}` }));
}
