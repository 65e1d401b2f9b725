// The page, top to bottom: conclusion, matrix, failures, timeline, kernels, counters, curves, details.

// The first few, and the rest behind a fold.
function folded(items, shown, noun) {
  return [items.slice(0, shown),
    items.length > shown && el("details", {}, el("summary", {}, `${items.length - shown} more ${noun}${items.length - shown > 1 ? "s" : ""}`), items.slice(shown))];
}

function analysisOverview(kernels) {
  if (kernels.length === 0) return "These files give no complete kernel times. aorta analyze --by shows their other records.";
  const total = kernels.reduce((sum, [, , ns]) => sum + ns, 0);
  const [top, , topNs] = kernels[0];
  return `${duration(total)} of GPU time in ${figure(kernels.length)} kernel${kernels.length > 1 ? "s" : ""}. ` +
    `The largest is ${results.kernel_names[top][1]}, with ${percent(total > 0 ? topNs / total : null)}.`;
}

function conclusionSection() {
  const card = (tone, label, text, cautions = []) => el("p", { class: `card ${tone}` }, el("span", { class: "badge" }, label), " ", text,
    cautions.map((caution) => el("span", { class: "caution warned" }, el("span", { class: "badge" }, "caution"), " ", caution)));
  const conclusion = (each) => {
    const [tone, label] = each.fails_more ? ["worse", "fails"] : each.withheld ? ["warned", "withheld"] : [each.verdict ?? "", each.verdict ?? "not timed"];
    return card(tone, label, each.text, each.cautions);
  };
  const ofBest = results.conclusions.find((each) => each.cell === results.best?.cell);
  const isFolded = results.conclusions.indexOf(ofBest) >= 4;
  const gates = (status) => results.gates.filter((gate) => gate.status === status)
    .map((gate) => card(status, `gate ${status}`, `${gate.cell}, ${gate.gate}: ${gate.message}`));
  const unclean = results.cells.filter((cell) => cell.passed_count < cell.trials || cell.error).length;
  return el("section", { id: "conclusion" },
    el("div", { class: "lead" }, results.best && card("better", "best", results.best.text.replace(/^Best: /, ""), isFolded ? ofBest.cautions : []),
      results.best && results.search.length > 0 && el("p", { class: "card" }, el("code", { id: "winner" }, results.best.command)),
      results.findings.map((text) => el("p", { class: "finding" }, text)),
      results.overview && card("", "overview", results.overview),
      results.kind === "analysis" && card("", "overview", analysisOverview(results.cells[0].kernels)),
      folded(results.conclusions.map(conclusion), 4, "cell")),
    results.cautions.map((caution) => card("warned", "caution", caution)),
    results.warmup && el("p", { class: "muted" }, results.warmup),
    unclean > 0 && card("worse", "failures", `${unclean} of ${results.cells.length} cells had trials that did not pass.`),
    folded([...gates("tripped"), ...gates("warned"), ...gates("passed")], 3, "gate"),
    folded(results.warnings.map((warning) => card("warned", "warning", warning)), 3, "warning"));
}

function passedText(cell) {
  const text = `${cell.passed_count}/${cell.trials}`;
  return cell.passed_count < cell.trials || cell.error ? el("a", { class: "badge worse", href: "#failures" }, text) : text;
}

function matrixTable(metric) {
  const { unit } = results.metrics.find((each) => each.name === metric);
  const values = results.cells.flatMap((cell) => passingValues(cell, metric));
  const x = scale(values.length > 0 ? values : [0], 8, STRIP_WIDTH - 14);
  const compared = new Map(results.comparisons.filter((each) => each.name === metric).map((each) => [each.candidate, each]));
  const axes = varyingAxes(results.cells.map((cell) => cell.settings));
  const names = (cell) => axes.length > 1 ? axes.map((axis) => el("div", { class: "setting", title: cell.name }, cell.settings[axis]))
    : [el("div", { class: "wrap" }, cell.name)];
  const remarks = (cell) => [cell.stopped === "dropped" && " dropped", cell.broken_requirements.map((text) => ` breaks ${text}`)]
    .flat().filter(Boolean).map((text) => el("span", { class: "muted" }, text));
  const view = table([...(axes.length > 1 ? axes : ["Cell"]), ">Passed", ">" + metric, "", ">Change (95% interval)", "Verdict"], results.cells.map((cell) => {
    const each = compared.get(cell.name);
    const reference = (cellsByName.get(cell.baseline) ?? cell).typical[metric]?.value;
    return [...names(cell), passedText(cell), figure(cell.typical[metric]?.value),
      trialStrip(cell, metric, x, reference, each?.verdict), each ? change(each.ratio, each.ci_low, each.ci_high) : "",
      [each ? verdictBadge(each) : cell.baseline == null && el("span", { class: "muted" }, "baseline"), remarks(cell)]];
  }));
  view.querySelectorAll("th")[Math.max(axes.length, 1) + 2].append(stripAxis(x, unit.length <= 4 ? unit : ""));
  return view;
}

function failuresSection() {
  const rate = (cell) => cell.failure_rate_ci
    ? `${percent(cell.failure_rate)} (${percent(cell.failure_rate_ci[0])} to ${percent(cell.failure_rate_ci[1])})` : ABSENT;
  const rows = results.cells.flatMap((cell) => [
    ...(cell.error ? [[cell.name, ABSENT, "setup", "", el("code", {}, cell.error), fileLink(`${cell.directory}/setup.log`, "log")]] : []),
    ...cell.evidence.map((each) => [el("div", { class: "wrap" }, cell.name), rate(cell), each.id, String(each.trials), el("code", {}, each.text),
      fileLink(each.log, `trial\u00a0${each.trial}` + (each.line ? `, line\u00a0${each.line}` : ""))]),
  ]);
  return rows.length > 0 && section("failures", "Failures",
    table(["Cell", ">Failure rate (95% interval)", "Detector", ">Trials", "First evidence", "Log"], rows));
}

function matrixSections() {
  if (results.metrics.length === 0 || results.kind === "analysis") return [failuresSection(), timelineSection(), kernelsSection(), profileSection()];
  const [matrix, curves] = [el("div"), el("div")];
  const axes = results.search.length > 0 ? [] : curveAxes();
  const show = (metric) => {
    refill(matrix, matrixTable(metric));
    refill(curves, axes.map((axis) => curveChart(axis, metric)));
  };
  const isDetail = (metric) => ["counter", "operator"].includes(metric.role);
  const names = [...results.metrics].sort((a, b) => isDetail(a) - isDetail(b)).map((metric) => metric.name);
  const first = results.headline_metric ?? names[0];
  show(first);
  return [
    searchSection(), axesSection(),
    section("matrix", "Cells",
      el("div", { class: "controls" }, chooser("Metric", names, first, show),
        el("span", { class: "muted" }, "Dots are trials, the bar is the 95% interval, and the dashed line is the baseline.")),
      matrix),
    failuresSection(), timelineSection(), kernelsSection(),
    profileSection(),
    axes.length > 0 && section("curves", "Parameter curves", curves),
  ];
}

function logsSection() {
  const cells = results.cells.filter((cell) => cell.directory);
  const body = el("div");
  function show(name) {
    const cell = cellsByName.get(name);
    refill(body, el("p", {}, el("code", {}, cell.command)),
      cell.notes.map((note) => el("p", { class: "card warned" }, `In ${note.trials} of ${cell.trials} trials: ${note.text}`)),
      table([">Trial", "Verdict", "Where", "Files"], cell.samples.trial.map((trial, at) => [String(trial), cell.samples.verdict[at], placeText(cell, at),
        ["stdout.log", "stderr.log", "result.json"].map((file) => [fileLink(`${cell.directory}/trial_${trial}/${file}`, file), " "])])),
      cell.samples.trial.length < cell.trials && el("p", { class: "muted" }, `${cell.samples.trial.length} of ${cell.trials} trials are listed and plotted.`));
  }
  if (cells.length === 0) return null;
  const first = (cells.find((cell) => cell.notes.length > 0) ?? cells[0]).name;
  show(first);
  return section("logs", "Logs", el("div", { class: "controls" }, chooser("Cell", cells.map((cell) => cell.name), first, show)), body);
}

function environmentSection() {
  const differences = results.environment_differences.map((each) => [each.name, el("code", {}, each.baseline), el("code", {}, each.candidate)]);
  return differences.length > 0 && section("environment", "What differs between the environments", table(["", "Baseline", "Candidate"], differences));
}

function heading() {
  const facts = [results.run_timestamp?.replace(/T(\d+)-(\d+)-\d+/, " $1:$2 UTC"),
    ...new Set((results.host_env?.gpus ?? []).map((gpu) => gpu.name)),
    results.kind === "analysis" ? results.cells[0].name : `${results.cells.length} cell${results.cells.length > 1 ? "s" : ""}`];
  document.title = `aorta ${results.kind}` + (results.ticket ? `: ${results.ticket}` : "");
  return el("header", {}, el("h1", {}, document.title), el("p", { class: "muted" }, facts.filter(Boolean).join(" \u00b7 ")));
}

refill(document.getElementById("report"), heading(), conclusionSection(), matrixSections(),
  ranksSection(), placesSection(), environmentSection(), logsSection());
