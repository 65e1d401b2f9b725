// Every cell by two objectives, and the front of those that no other beats on both.

function paretoSection() {
  if (!results.pareto) return null;
  const [first, second] = results.pareto.metrics;
  const value = (cell, metric) => cell.typical[metric]?.value;
  const cells = results.cells.filter((cell) => value(cell, first) != null && value(cell, second) != null);
  if (cells.length === 0) return null;
  const front = results.pareto.cells.map((name) => cellsByName.get(name)).filter((cell) => cells.includes(cell));
  const [x, y] = [xScale(cells.map((cell) => value(cell, second))), yScale(cells.map((cell) => value(cell, first)))];
  const [xOf, yOf] = [(cell) => x(value(cell, second)), (cell) => y(value(cell, first))];
  const breaks = (cell) => cell.broken_requirements.length > 0;
  const point = (cell) => shape("circle", { class: `dot ${breaks(cell) ? "worse hollow" : front.includes(cell) ? "same solid" : ""}`, cx: xOf(cell), cy: yOf(cell), r: 3.5 },
    shape("title", {}, sayingHost([cell.name, `${first} ${figure(value(cell, first))}`, `${second} ${figure(value(cell, second))}`,
      ...cell.broken_requirements.map((text) => `breaks ${text}`)].join("\n"))));
  // Numbers stand for the names, which would run into each other.
  let last = null;
  const number = (cell, at) => {
    if (last && Math.hypot(xOf(cell) - xOf(last), yOf(cell) - yOf(last)) < 14) return null;
    last = cell;
    return shape("text", { class: "label halo", x: xOf(cell), y: yOf(cell) + (metricNamed(first).better === "lower" ? 16 : -7), "text-anchor": "middle" }, String(at + 1));
  };
  // Steps, since nothing was measured between two cells.
  const steps = front.map((cell, at) => (at === 0 ? `M${xOf(cell)} ${yOf(cell)}` : `V${yOf(cell)}H${xOf(cell)}`)).join("");
  return section("pareto", "The Pareto front", el("div", { class: "plots" },
    el("figure", {}, plot(x, y, axisTitle(second), axisTitle(first), steps && shape("path", { class: "frontier", d: steps }), cells.map(point), front.map(number)),
      muted("Blue cells are on the front. Each grey one is beaten on both counts, or fails more.", cells.some(breaks) && " Red rings break a requirement.",
        cells.length < results.cells.length && ` Not drawn, for lack of a figure: ${counted(results.cells.length - cells.length, "cell")}.`)),
    table([">", ...nameHeadings, ">" + sayingHost(first), ">" + sayingHost(second)],
      front.map((cell, at) => [String(at + 1), ...nameColumns(cell), figure(value(cell, first)), figure(value(cell, second))]))));
}
