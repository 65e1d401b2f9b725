// The page, top to bottom: the answer, the picture that shows it, why, and what ran.

function environmentSection() {
  const differences = results.environment_differences.map((each) => [wrapping(each.name), el("code", {}, each.baseline), el("code", {}, each.candidate)]);
  return differences.length > 0 && section("environment", "What differs between the environments", table(["", "Baseline", "Candidate"], differences));
}

function heading(sections) {
  const facts = [results.run_timestamp?.replace(/T(\d+)-(\d+)-\d+/, " $1:$2 UTC"),
    ...new Set((results.host_env?.gpus ?? []).map((gpu) => gpu.name)),
    results.kind === "analysis" ? results.cells[0].name
      : results.bisection ? counted(bisectionSteps.length, "step") : counted(results.search.length || results.cells.length, "cell")];
  const ticket = ["_no_ticket_", "bisect"].includes(results.ticket) ? null : results.ticket;
  document.title = `aorta ${results.bisection ? "bisection" : results.kind}` + (ticket ? `: ${ticket}` : "");
  return el("header", {}, el("h1", {}, document.title), el("span", { class: "muted" }, facts.filter(Boolean).join(" \u00b7 ")),
    Object.entries(results.labels).map(([name, value]) => el("span", { class: "tag" }, `${name}: ${value}`)),
    sections.length > 3 && el("nav", {}, sections.map((each) => el("a", { href: `#${each.id}` }, each.firstChild.textContent))));
}

function sections() {
  if (results.kind === "analysis") {
    return [modulesSection(), splitSection(), warningsSection(), kernelsSection(), ranksSection(), profileSection(), stepsSection()].filter(Boolean);
  }
  const [axes, curves] = [axesSection(), curvesSection()];
  // A few cells are best seen in their table, and many in a plot of their settings.
  const isMany = results.cells.length > 12;
  return [paretoSection(), searchSection(), isMany && [axes, curves], rankingSection(), bisectionSection(), !isMany && axes,
    modulesSection(), splitSection(), conclusionsSection(), changesSection(), gatesSection(), failuresSection(), warningsSection(), environmentSection(),
    !isMany && curves, sampledSection(), metricsSection(), stepsSection(), kernelsSection(), ranksSection(), profileSection(),
    placesSection(), logsSection()].flat().filter(Boolean);
}

function runPage() {
  const below = sections();
  return [heading(below), answerSection(), below];
}

refill(document.getElementById("report"), results.history ? historyPage(results.history) : runPage());
