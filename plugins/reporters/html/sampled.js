// What samplers saw over time: a plot for each series, with a line for each cell and device.
const SERIES_TITLES = new Map([["power", "Power"], ["memory", "GPU memory"], ["clock", "Clock"]]);

function seriesChart(name, lines) {
  const own = (line) => line.cells[0].series.filter((series) => series.name === name);
  const all = lines.flatMap(own);
  const x = xScale([0, ...all.map((series) => series.times_ms.at(-1) / 1000)]);
  const y = yScale([0, ...all.flatMap((series) => series.values).filter((value) => value != null)]);
  const draw = (line, series) => {
    const points = series.values.flatMap((value, at) => (value == null ? [] : `${x(series.times_ms[at] / 1000).toFixed(1)},${y(value).toFixed(1)}`));
    // The first point comes twice, so that a lone one shows as a dot.
    return shape("polyline", { style: `stroke: ${line.colour}`, points: [points[0], ...points].join(" ") },
      shape("title", {}, line.label + (series.device == null ? "" : `, device ${series.device}`)));
  };
  const title = (SERIES_TITLES.get(name) ?? name) + (all[0].unit ? `, ${all[0].unit}` : "");
  return el("figure", {}, plot(x, y, "seconds since the command started", title, lines.map((line) => own(line).map((series) => draw(line, series)))));
}

function sampledSection() {
  const cells = results.cells.filter((cell) => cell.series?.length > 0);
  if (cells.length === 0) return null;
  const { lines, legend } = coloured(cells.map((cell) => ({ label: cell.name, cells: [cell] })));
  const seen = new Set(cells.flatMap((cell) => cell.series.map((series) => series.name)));
  const names = [...new Set([...SERIES_TITLES.keys(), ...seen])].filter((name) => seen.has(name));
  return section("sampled", "Over time", muted("The first passing trial of each cell, with a line for each device."), legend,
    el("div", { class: "plots" }, names.map((name) => seriesChart(name, lines))));
}
