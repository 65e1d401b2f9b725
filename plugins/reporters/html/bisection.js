// The steps of a bisection, in the order in which they ran.
const bisectionText = results.bisection.bisection_text;

function bisectionSection() {
  const steps = results.bisection.bisection_steps ?? [];
  if (steps.length === 0) return null;
  const x = objective && stripScale(results.cells, objective.name);
  const measured = (cell, tone) => (cell ? [figure(cell.typical[objective.name]?.value),
    trialStrip(cell, objective.name, x, cellsByName.get(cell.baseline)?.typical[objective.name]?.value, tone)] : [ABSENT, ""]);
  const view = table([">Step", "Cell", ">Rounds", ">Passed", ...(x ? [">" + sayingHost(objective.name), ""] : []), "Found to be"], steps.map((step, at) => {
    const cell = cellsByName.get(step.cell);
    return [String(at + 1), wrapping(step.cell), figure(step.rounds), cell ? passedText(cell) : ABSENT, ...(x ? measured(cell, step.outcome) : []),
      [badge(step.outcome), !step.settled && el("span", { class: "muted" }, " likely, but not settled")]];
  }));
  if (x) view.querySelectorAll("th")[5].append(stripAxis(x, objective.name));
  return section("bisection", "The steps", view);
}
