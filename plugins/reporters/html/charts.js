// What the plots share: scales, a frame with axes, and coloured lines.

// A linear scale onto [from, to] with round ticks.
function scale(values, from, to) {
  let low = values.reduce((a, b) => Math.min(a, b), Infinity);
  let high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const margin = (high - low || Math.abs(high) || 1) * 0.05;
  [low, high] = [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 6);
  const position = (value) => from + ((to - from) * (Math.min(high, Math.max(low, value)) - low)) / (high - low);
  const first = Math.ceil(low / step);
  position.ticks = Array.from({ length: 7 }, (_, at) => (first + at) * step).filter((tick) => tick <= high);
  return position;
}
const tickText = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 8 });

const PLOT = { left: 64, right: 548, top: 24, bottom: 224 };
const xScale = (values) => scale(values, PLOT.left, PLOT.right);
const yScale = (values) => scale(values, PLOT.bottom, PLOT.top);

function plot(x, y, xTitle, yTitle, ...marks) {
  const { left, right, top, bottom } = PLOT;
  return shape("svg", { class: "plot", viewBox: `0 0 ${right + 12} ${bottom + 40}`, role: "img", "aria-label": `${yTitle} against ${xTitle}` },
    y.ticks.map((tick) => [shape("path", { class: "grid", d: `M${left} ${y(tick)}H${right}` }),
      shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick))]),
    shape("path", { class: "grid", d: `M${left} ${bottom}H${right}` }),
    x.ticks.map((tick) => [shape("path", { class: "grid", d: `M${x(tick)} ${bottom}v5` }),
      shape("text", { x: x(tick), y: bottom + 17, "text-anchor": "middle" }, tickText(tick))]),
    shape("text", { class: "label", x: 0, y: top - 12 }, yTitle),
    shape("text", { class: "label", x: (left + right) / 2, y: bottom + 35, "text-anchor": "middle" }, xTitle), marks);
}

const metricNamed = (name) => results.metrics.find((metric) => metric.name === name);
const axisTitle = (name) => sayingHost(name) + (metricNamed(name)?.better ? `, ${metricNamed(name).better} is better` : "");
const cross = (x, y, ...children) => shape("path", { class: "cross", d: `M${x - 3} ${y - 3}l6 6m0 -6l-6 6` }, children);

// Gives each line, {label, cells}, a colour. Where there are too many to tell apart, only those of the best cell and the
// baseline get one, and the others are drawn first, in grey.
function coloured(lines) {
  const colours = ["#2f7ed8", "#d9730d", "#2a9d5c", "#b0479b", "#8a6fe0", "#c9a100", "#19a3b5", "#d64550"];
  const isChief = (cell) => cell.name === results.best?.cell || cell.baseline == null;
  const chief = lines.length <= colours.length ? lines : lines.filter((line) => line.cells.some(isChief)).slice(0, colours.length);
  const others = lines.filter((line) => !chief.includes(line));
  return {
    lines: [...others.map((line) => ({ ...line, colour: "var(--faint)" })), ...chief.map((line, at) => ({ ...line, colour: colours[at] }))],
    legend: el("p", { class: "legend" }, chief.map((line, at) => line.label && swatch(colours[at], line.label)),
      others.length > 0 && swatch("var(--faint)", `${counted(others.length, "other")}; point at one for its name`)),
  };
}
