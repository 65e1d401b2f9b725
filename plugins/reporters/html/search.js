// The course of a search: each evaluation, and the best so far.

function searchSection() {
  const values = results.search.map((step) => step.value).filter((value) => value != null).sort((a, b) => (isBetter(a, b) ? -1 : 1));
  if (values.length === 0) return null;
  const leaders = [];
  results.search.forEach((step, at) => {
    if (step.value != null && step.meets_requirements && (leaders.length === 0 || isBetter(step.value, leaders.at(-1).value))) leaders.push({ ...step, at });
  });
  // The worst quarter is drawn at the edge, or it would flatten the rest.
  const y = yScale([...values.slice(0, Math.ceil(0.75 * values.length)), ...leaders.map((step) => step.value)]);
  const x = xScale([0, results.search.length]);
  x.ticks = x.ticks.filter(Number.isInteger);
  const isOff = (value) => y(value) === PLOT.top || (y(value) === PLOT.bottom && value !== 0);
  const line = leaders.map((step, index) => (index === 0 ? `M${x(step.at + 1)} ${y(step.value)}` : `H${x(step.at + 1)}V${y(step.value)}`)).join("");
  const mark = (step, at) => {
    const title = shape("title", {}, `${step.cell}: ${step.value == null ? "failed" : figure(step.value)}`);
    return step.value == null ? cross(x(at + 1), objective.better === "higher" ? PLOT.bottom : PLOT.top, title)
      : shape("circle", { class: `dot ${step.meets_requirements ? "" : "worse"} ${isOff(step.value) ? "hollow" : ""}`, cx: x(at + 1), cy: y(step.value), r: 2.5 }, title);
  };
  return section("search", "The search", el("figure", { class: "large" },
    plot(x, y, "evaluations", axisTitle(objective.name), results.search.map(mark),
      line && shape("path", { class: "frontier", d: `${line}H${x(results.search.length)}` })),
    muted("Each dot is one evaluation, and the line is the best so far.", values.some(isOff) && " Hollow dots lie off the scale.",
      results.search.some((step) => step.value != null && !step.meets_requirements) && " Red dots break a requirement.",
      values.length < results.search.length && " Crosses failed.")));
}
