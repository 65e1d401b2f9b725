// The path from the compute units through the caches to memory, a row of boxes for each level.

function memoryView(cell) {
  const stages = cell.profile.memory;
  if (stages.length === 0) return null;
  const base = cellsByName.get(cell.baseline);
  const compared = new Map(results.comparisons.filter((each) => each.candidate === cell.name).map((each) => [each.name, each]));

  function entry([label, id], withChange) {
    const metric = cell.profile.metrics[id];
    const value = cell.typical[id]?.value;
    const unit = metric?.unit.replace(/^(?!bytes).*\/dispatch$|\/dispatch$/, "");
    const each = withChange && compared.get(id);
    const before = withChange && base.typical[id]?.value;
    return el("div", { class: "entry", title: metric?.title }, el("span", { class: "muted" }, label),
      el("span", {}, metric?.impossible ? "impossible" : value == null ? ABSENT : `${figure(value)} ${unit}`,
        withChange && value != null && before != null && before !== value &&
          el("span", { class: `badge ${each?.verdict ?? ""}` }, before ? ` ${change(value / before)}` : " from 0")));
  }

  function draw(withChange) {
    const entries = (labelled) => Object.entries(labelled).map((each) => entry(each, withChange));
    return [...new Set(stages.map((stage) => stage.level))].map((level, depth) => el("div", { class: "level" },
      stages.filter((stage) => stage.level === level).map((stage) => [
        el("div", { class: depth > 0 ? "wire into" : "" }, entries(stage.traffic)),
        el("div", { class: "box" }, el("strong", {}, stage.title), entries(stage.figures)),
        el("div", { class: stage.ends || level === stages.at(-1).level ? "" : "wire" }, entries(stage.onward))])));
  }

  const body = el("div", {}, draw(Boolean(base)));
  const toggle = el("input", { type: "checkbox", checked: "", change: () => refill(body, draw(toggle.checked)) });
  return el("div", { id: "memory-chart" },
    el("div", { class: "controls" }, el("h3", {}, "Memory chart"), base && el("label", {}, toggle, ` Change from ${base.name}`),
      el("span", { class: "muted" }, "Counts are per dispatch.")), body);
}
