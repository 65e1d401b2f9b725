// The path from the compute units through the caches to memory, a row of boxes for each level.

function memoryView(cell) {
  const stages = cell.profile.memory;
  if (stages.length === 0) return null;
  const base = cellsByName.get(cell.baseline);

  function entry([label, id], withChange) {
    const metric = cell.profile.metrics[id];
    const value = cell.typical[id]?.value;
    const unit = metric?.unit.replace(/^(?!bytes).*\/dispatch$|\/dispatch$/, "");
    const each = withChange && comparisonsOf(cell).get(id);
    const before = withChange && base.typical[id]?.value;
    return el("div", { class: "entry", title: metric?.title }, el("span", { class: "muted" }, label),
      el("span", {}, metric?.impossible ? "impossible" : value == null ? ABSENT : `${figure(value)} ${unit}`,
        withChange && value != null && before != null && before !== value &&
          el("span", { class: `badge ${each?.verdict ?? ""}` }, before ? ` ${change(value / before)}` : " from 0")));
  }

  // A lone box starts under the first one that feeds it. Places are percentages of the width.
  const levels = [];
  for (const level of new Set(stages.map((stage) => stage.level))) {
    const own = stages.filter((stage) => stage.level === level);
    const indent = own.length === 1 ? levels.at(-1)?.outlets[0] ?? 0 : 0;
    const inlets = own.map((_, at) => indent + (100 * at) / own.length);
    levels.push({ own, indent, inlets, outlets: inlets.filter((_, at) => !own[at].ends) });
  }

  function bus(places) {
    const [left, right] = [Math.min(...places), Math.max(...places)];
    return el("div", { class: "bus", style: `margin-left: calc(${left}% + 24px); width: calc(${right - left}% + 2px)` });
  }

  function draw(withChange) {
    const entries = (labelled) => Object.entries(labelled).map((each) => entry(each, withChange));
    return levels.map(({ own, indent, inlets }, depth) => [
      depth > 0 && bus([...levels[depth - 1].outlets, ...inlets]),
      el("div", { class: own.length === 1 ? "level single" : "level", style: `margin-left: ${indent}%` }, own.map((stage) => [
        el("div", { class: depth > 0 ? "wire into" : "" }, entries(stage.traffic)),
        el("div", { class: "box" }, el("strong", {}, stage.title), entries(stage.figures)),
        el("div", { class: stage.ends || depth === levels.length - 1 ? "" : "wire" }, entries(stage.onward))]))]);
  }

  const body = el("div", {}, draw(Boolean(base)));
  const toggle = el("input", { type: "checkbox", checked: "", change: () => refill(body, draw(toggle.checked)) });
  return el("div", { id: "memory-chart" },
    el("div", { class: "controls" }, el("h3", {}, "Memory chart"), base && el("label", {}, toggle, ` Change from ${base.name}`),
      el("span", { class: "muted" }, "Counts are per dispatch.")), body);
}
