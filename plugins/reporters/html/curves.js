// The objective against each setting that is a quantity. Categories have no order, so no line may join them.

const settingsOf = (cell) => ({ ...cell.resolved_env_vars, ...cell.params });
const isNumber = (text) => text != null && text.trim() !== "" && Number.isFinite(Number(text));
// Such numbers only name things, so that nothing lies between two of them.
const isIdentifier = (axis) => /(^|_)(ids?|idx|index|seed|device|gpu|node|port|algo|algorithm|solution|variant|visible_devices)$/i.test(axis);

// Logarithmic, if that spaces the steps more evenly.
function stepScale(steps) {
  const widestGap = (values) => Math.max(...values.slice(1).map((value, at) => value - values[at])) / (values.at(-1) - values[0]);
  const place = steps[0] > 0 && widestGap(steps.map(Math.log)) < widestGap(steps) ? Math.log : Number;
  const linear = xScale(steps.map(place));
  const x = (step) => linear(place(step));
  x.ticks = [];
  for (const step of steps) if (x.ticks.length === 0 || x(step) - x(x.ticks.at(-1)) > 14 + 7 * tickText(step).length) x.ticks.push(step);
  return x;
}

// A line for each combination of the other settings.
function curveChart(axis, others, cells) {
  const stepOf = (cell) => Number(settingsOf(cell)[axis]);
  const groups = new Map();
  for (const cell of [...cells].sort((a, b) => stepOf(a) - stepOf(b))) {
    const label = others.map((name) => `${name}=${settingsOf(cell)[name] ?? "unset"}`).join(" ");
    groups.set(label, [...(groups.get(label) ?? []), cell]);
  }
  // Two numbers are as often a switch as a quantity.
  if (![...groups.values()].some((group) => new Set(group.map(stepOf)).size > 2)) return null;
  const { lines, legend } = coloured([...groups].map(([label, cells]) => ({ label, cells })));
  const typical = (cell) => cell.typical[objective.name];
  const x = stepScale([...new Set(cells.map(stepOf))].sort((a, b) => a - b));
  const y = yScale([0, ...cells.map((cell) => typical(cell).value)]);
  const point = (cell) => {
    const [left, { value, ci_low: low, ci_high: high }] = [x(stepOf(cell)), typical(cell)];
    return [shape("path", { opacity: 0.45, d: `M${left} ${y(low ?? value)}V${y(high ?? value)}` }),
      shape("circle", { cx: left, cy: y(value), r: 2.5 }, shape("title", {}, `${cell.name}: ${figure(value)}`))];
  };
  return el("figure", {}, plot(x, y, axis, axisTitle(objective.name), lines.map((line) => shape("g", { style: `stroke: ${line.colour}; fill: ${line.colour}` },
    shape("polyline", { points: line.cells.map((cell) => `${x(stepOf(cell))},${y(typical(cell).value)}`).join(" ") }, shape("title", {}, line.label)),
    line.cells.map(point)))), legend);
}

function curvesSection() {
  if (!objective || results.search.length > 0 || results.bisection) return null;
  const cells = results.cells.filter((cell) => cell.typical[objective.name]);
  const settings = cells.map(settingsOf);
  const varying = [...new Set(settings.flatMap(Object.keys))].filter((name) => settings.some((each) => each[name] !== settings[0][name]));
  const charts = varying.filter((name) => !isIdentifier(name) && settings.every((each) => isNumber(each[name])))
    .map((axis) => curveChart(axis, varying.filter((name) => name !== axis), cells)).filter(Boolean);
  return charts.length > 0 && section("curves", "Curves", el("div", { class: "plots" }, charts));
}
