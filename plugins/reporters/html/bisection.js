// The steps of a bisection, in the order in which they ran.
const bisectionSteps = results.bisection?.bisection_steps ?? [];

const bisectionSection = () => bisectionSteps.length > 0 && section("bisection", "The steps", el("div", { class: "beside" },
  table([">Step", "Cell", ">Rounds", "Found to be"], bisectionSteps.map((step, at) => [String(at + 1), wrapping(step.cell), figure(step.rounds),
    [badge(step.outcome), !step.settled && el("span", { class: "muted" }, " likely, but not settled")]]))));
