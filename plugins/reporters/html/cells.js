// The tables with a row for each cell: its rank by the objective, its other metrics, and its failures.

const isUnclean = (cell) => cell.passed_count < cell.trials || Boolean(cell.error);
const isDetail = (metric) => ["counter", "operator"].includes(metric.role);
const cellAxes = Object.keys(results.cells[0]?.settings ?? {})
  .filter((axis) => results.cells.some((cell) => cell.settings[axis] !== results.cells[0].settings[axis]));
// Past six, the axes would crowd the figures off the page.
const hasAxisColumns = cellAxes.length > 1 && cellAxes.length <= 6 && results.cells.every((cell) => cellAxes.every((axis) => axis in cell.settings));
const nameHeadings = hasAxisColumns ? cellAxes : ["Cell"];
const nameColumns = (cell) => (hasAxisColumns ? cellAxes.map((axis) => el("div", { class: "setting", title: cell.name }, cell.settings[axis])) : [wrapping(cell.name)]);

// Cells with no rank, as when each has a baseline of its own, stay in the recipe's order.
const rankedCells = [...results.cells].sort((a, b) => a.rank - b.rank);

function passedText(cell) {
  const text = `${cell.passed_count}/${cell.trials}`;
  return isUnclean(cell) ? el("a", { class: "badge worse", href: "#failures" }, text) : text;
}

function rankingTable(metric) {
  const x = stripScale(results.cells, metric);
  const remarks = (cell) => [cell.baseline == null && "baseline", cell.name === results.best?.cell && "best",
    results.best?.tied_with.includes(cell.name) && "tied for best", results.pareto?.cells.includes(cell.name) && "on the front",
    cell.stopped === "dropped" && cell.label !== "dropped" && "dropped", ...cell.broken_requirements.map((text) => `breaks ${sayingHost(text)}`)].filter(Boolean).join(", ");
  const view = table([...nameHeadings, ">Passed", ">" + sayingHost(metric), "", ">Change (95% interval)", "Verdict", ""], rankedCells.map((cell) => {
    const each = comparisonsOf(cell).get(metric);
    const reference = (cellsByName.get(cell.baseline) ?? cell).typical[metric]?.value;
    return [...nameColumns(cell), passedText(cell), figure(cell.typical[metric]?.value), trialStrip(cell, metric, x, reference, each?.verdict),
      each && el("span", { class: "change" }, change(each.ratio, each.ci_low, each.ci_high)), badge(metric === objective?.name ? cell.label : each?.label), el("div", { class: "muted remarks" }, remarks(cell))];
  }));
  view.querySelectorAll("th")[nameHeadings.length + 2].append(stripAxis(x, metric));
  view.tBodies[0].rows[rankedCells.findIndex((cell) => cell.name === results.best?.cell)]?.classList.add("best");
  return view;
}

function rankingSection() {
  if (results.metrics.length === 0) return null;
  const names = [...results.metrics].sort((a, b) => isDetail(a) - isDetail(b)).map((metric) => metric.name);
  const first = objective?.name ?? names[0];
  const body = el("div", {}, rankingTable(first));
  const show = (title) => refill(body, rankingTable(names.find((name) => sayingHost(name) === title)));
  return section("matrix", results.best ? "Cells, the best first" : "Cells", body,
    el("div", { class: "controls muted" },
      el("span", {}, "Dots are trials, the whisker is the 95% interval, and the dashed line is the baseline. ", results.warmup),
      names.length > 1 && chooser("Plot", names.map(sayingHost), sayingHost(first), show)));
}

// A value, and its change where that is significant.
function metricEntry(cell, metric) {
  const each = comparisonsOf(cell).get(metric.name);
  const isSignificant = each?.ratio != null && (isDecided(each.label) || each.label === "changed");
  return el("span", { title: each && `${change(each.ratio, each.ci_low, each.ci_high)}, ${each.label}` },
    isSignificant && el("small", { class: `badge ${isDecided(each.verdict) ? each.verdict : ""}` }, change(each.ratio), " "), figure(cell.typical[metric.name]?.value));
}

// Whichever of cells and metrics fit across the page are its columns.
function metricsSection() {
  const ACROSS = 7;
  const metrics = results.metrics.filter((metric) => metric !== objective && !isDetail(metric));
  if (metrics.length === 0) return null;
  const byCell = (some) => table([...nameHeadings, ...some.map((metric) => ">" + sayingHost(metric.name))],
    rankedCells.map((cell) => [...nameColumns(cell), ...some.map((metric) => metricEntry(cell, metric))]));
  const byMetric = () => table(["Metric", ...rankedCells.map((cell) => ">" + cell.name)],
    metrics.map((metric) => [wrapping(sayingHost(metric.name)), ...rankedCells.map((cell) => metricEntry(cell, metric))]));
  return section("metrics", "Other metrics",
    results.comparisons.length > 0 && muted("A change against the baseline is shown where it is significant: ", badge("better"), " or ", badge("worse"), "."),
    rankedCells.length <= ACROSS ? byMetric()
      : Array.from({ length: Math.ceil(metrics.length / ACROSS) }, (_, at) => byCell(metrics.slice(at * ACROSS, (at + 1) * ACROSS))));
}

function failuresSection() {
  const rate = (cell) => cell.failure_rate_ci
    ? `${percent(cell.failure_rate)} (${percent(cell.failure_rate_ci[0])} to ${percent(cell.failure_rate_ci[1])})` : ABSENT;
  const rows = results.cells.flatMap((cell) => [
    ...(cell.error ? [[wrapping(cell.name), ABSENT, "setup", "", el("code", {}, cell.error), fileLink(`${cell.directory}/setup.log`, "log")]] : []),
    ...cell.evidence.map((each) => [wrapping(cell.name), rate(cell), each.id, String(each.trials), el("code", {}, each.text),
      fileLink(each.log, `trial\u00a0${each.trial}` + (each.line ? `, line\u00a0${each.line}` : ""))]),
  ]);
  return rows.length > 0 && section("failures", "Failures",
    table(["Cell", ">Failure rate (95% interval)", "Detector", ">Trials", "First evidence", "Log"], rows));
}
