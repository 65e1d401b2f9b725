// What one recording says to fix: the findings, a staircase of what the step would take, and the modules.
/* global results, el, section, muted, duration, table, change */
/* exported findingCards, modulesSection */

// One bar for today's step, and one after each fix. The part that a fix takes off is drawn in outline.
function staircase({ step, findings }) {
  const today = step.unprofiled_ns;
  const width = (ns) => `width: ${(100 * ns / today).toFixed(2)}%`;
  const stair = (label, ns, before) => [el("span", {}, label),
    el("span", { class: "stair" }, el("span", { class: "kept", style: width(ns) }),
      before > ns && el("span", { class: "gained", style: width(before - ns) })),
    el("span", { class: "number" }, duration(Number(ns.toPrecision(3))))];
  return el("div", { id: "staircase" }, stair("Today", today, today), findings.map((finding, at) =>
    stair(`${at + 1}. ${finding.title}`, finding.step_after_ns, at > 0 ? findings[at - 1].step_after_ns : today)));
}

function triedSwitches({ tried, speedup_text: answer, apply }) {
  const rows = tried.map((each) =>
    [each.switch, change(each.predicted_ratio), change(each.ratio), each.text + (each.kept ? `. ${each.edit}` : "")]);
  return [el("p", { class: "card better" }, answer),
    rows.length > 0 && table(["Switch", ">Predicted", ">Measured", "Outcome"], rows),
    apply && el("p", {}, "To run the whole job that way today: ", el("code", {}, apply))];
}

function findingCards(explanation) {
  const { findings } = explanation;
  return [explanation.tried && triedSwitches(explanation), el("p", { class: "card" }, explanation.text),
    explanation.fits && findings.length > 0 && staircase(explanation),
    el("ol", { id: "fixes" }, findings.map((finding) => el("li", {},
      el("strong", {}, finding.title, finding.gain_text ? `: ${finding.gain_text}.` : "."),
      el("p", {}, finding.text, " ", finding.fix)))),
    explanation.limits.length > 0 && muted(explanation.limits.join(" "))];
}

// Modules come parents first, so each starts where its elder sibling ended, or else where its parent starts.
function modulesSection() {
  const { modules = [], has_gpu_work: hasGpu } = results.explanation ?? {};
  if (modules.length < 2) return false;
  const timeOf = (module) => (hasGpu ? module.total_ns : module.host_ns);
  const whole = modules.filter((module) => module.depth === 0).reduce((sum, module) => sum + timeOf(module), 0);
  const starts = [0];
  const boxes = modules.map((module) => {
    const start = starts[module.depth] ?? 0;
    starts.splice(module.depth, Infinity, start + timeOf(module), start);
    const style = `left: ${100 * start / whole}%; width: ${100 * timeOf(module) / whole}%; top: ${22 * module.depth}px`;
    return el("span", { style, title: `${module.name}: ${duration(timeOf(module))}` }, module.name);
  });
  const height = 22 * (1 + Math.max(...modules.map((module) => module.depth)));
  return section("modules", "By module",
    muted(`${hasGpu ? "GPU" : "Host"} time in one step, forward and backward together: ${duration(whole)}.`),
    el("div", { class: "flame", style: `height: ${height}px` }, boxes));
}
