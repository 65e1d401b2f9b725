// Why kernels take the time they do: counter metrics, operators and sampled instructions.

const shareBar = (fraction) => fraction != null &&
  shape("svg", { width: 100, height: 18 }, shape("rect", { class: "track", y: 5, width: 100, height: 9 }),
    shape("rect", { class: "filled", y: 5, width: 100 * Math.max(0, Math.min(1, fraction)), height: 9 }));

// The columns that judge a cell's metric against its baseline; none for a baseline.
function judgement(cell) {
  if (cell.baseline == null) return { headings: [], of: () => [] };
  const compared = new Map(results.comparisons.filter((each) => each.candidate === cell.name).map((each) => [each.name, each]));
  return {
    headings: [">Change (95% interval)", "Verdict"],
    of(metric) {
      const each = compared.get(metric);
      return each ? [change(each.ratio, each.ci_low, each.ci_high), verdictBadge(each)] : ["", ""];
    },
  };
}

const limitersView = (cell) => cell.profile.limiters.map(([id, text]) => el("div", { class: "card limiter" }, kernelName(id), text));

function counterMetricsView(cell) {
  const described = Object.entries(cell.profile.metrics ?? {});
  if (described.length === 0) return null;
  const titleOf = (id) => id.replaceAll("_", " ");
  const tables = [...new Set(described.map(([, metric]) => titleOf(metric.table)))];
  const scopes = ["all kernels", ...cell.kernel_metrics.map(([id], at) => `${at + 1}. ${results.kernel_names[id][1]}`)];
  const state = { group: tables[0], scope: scopes[0] };
  const body = el("div");
  function update(changes) {
    Object.assign(state, changes);
    const [kernel, ofKernel] = cell.kernel_metrics[scopes.indexOf(state.scope) - 1] ?? [];
    const base = cellsByName.get(cell.baseline);
    const ofBaseKernel = base?.kernel_metrics.find(([id]) => id === kernel)?.[1];
    const judged = ofKernel ? judgement({}) : judgement(cell);
    const rows = described.filter(([, metric]) => titleOf(metric.table) === state.group).map(([id, metric]) => {
      const value = ofKernel ? ofKernel[id] : cell.typical[id]?.value;
      const share = value != null && metric.peak > 0 ? value / metric.peak : null;
      return [el("span", { title: id }, metric.title, !ofKernel && metric.impossible && el("span", { class: "badge worse" }, " impossible")),
        ...(base ? [figure(ofKernel ? ofBaseKernel?.[id] : base.typical[id]?.value)] : []),
        figure(value), metric.unit, figure(metric.peak), percent(share), shareBar(share), ...judged.of(id)];
    });
    refill(body, table(["Metric", ...(base ? [">Baseline"] : []), ">Value", "Unit", ">Peak", ">Of peak", "", ...judged.headings], rows));
  }
  update({});
  return el("div", { id: "counter-metrics" },
    el("div", { class: "controls" }, el("h3", {}, "Counter metrics"), chooser("Table", tables, tables[0], (group) => update({ group })),
      scopes.length > 2 && chooser("For", scopes, scopes[0], (scope) => update({ scope }))),
    body);
}

function rawCountersView(cell) {
  const rows = Object.entries(cell.profile.counters ?? {}).map(([name, each]) => [el("code", {}, name), figure(each.total), figure(each.mean)]);
  return rows.length > 0 && el("details", { id: "counters", open: cell.profile.metrics ? null : "" },
    el("summary", {}, `${rows.length} raw counters`), table(["Counter", ">Total", ">Per dispatch"], rows));
}

// The tree comes in preorder. An operator's row opens to the operators and kernels directly below it.
function operatorsView(cell) {
  const roots = [];
  const path = [];
  for (const operator of cell.profile.operators) {
    const node = { ...operator, below: [], open: false };
    (path[node.depth - 1]?.below ?? roots).push(node);
    path[node.depth] = node;
  }
  if (roots.length === 0) return null;
  for (let node = roots[0]; node; node = node.below[0]) node.open = true;
  const body = el("div");
  function rowsOf(node, depth) {
    const indented = (steps, ...content) => el("div", { class: "wrap", style: `padding-left: ${Math.min(steps, 24) * 14}px` }, content);
    const toggle = el("button", { class: "toggle", "aria-expanded": String(node.open), click: () => ((node.open = !node.open), update()) }, node.name);
    const own = [indented(depth, toggle, node.source && el("span", { class: "muted" }, ` ${node.source}`)),
      figure(node.calls), duration(node.total_ns), percent(node.share), shareBar(node.share)];
    if (!node.open) return [own];
    return [own, ...node.below.flatMap((each) => rowsOf(each, depth + 1)),
      ...node.kernels.map(([id, calls, ns]) => [indented(depth + 1, kernelName(id)), figure(calls), duration(ns), "", ""])];
  }
  function update() {
    const scrolled = body.firstChild?.scrollTop ?? 0;
    refill(body, table(["Operator", ">Launches", ">GPU time", ">Share", ""], roots.flatMap((root) => rowsOf(root, 0))));
    body.firstChild.scrollTop = scrolled;
  }
  update();
  return el("div", { id: "operators" }, el("h3", {}, "Operators"),
    el("p", { class: "muted" }, `${percent(cell.profile.operator_coverage)} of GPU time was launched inside an operator.`), body);
}

// Each operator's time over all the places that call it, largest change first.
function operatorChangesView(cell) {
  const size = (each) => Math.abs(each.candidate_value - each.baseline_value);
  const rows = results.comparisons.filter((each) => each.candidate === cell.name && each.name.startsWith("operator:"))
    .sort((a, b) => size(b) - size(a))
    .map((each) => [el("div", { class: "wrap" }, each.name.slice("operator:".length)), duration(1e6 * each.baseline_value),
      duration(1e6 * each.candidate_value), change(each.ratio, each.ci_low, each.ci_high), badge(each.verdict)]);
  return rows.length > 0 && el("div", { id: "operator-changes" }, el("h3", {}, `Operators against ${cell.baseline}`),
    table(["Operator", ">Baseline", ">GPU time", ">Change (95% interval)", "Verdict"], rows));
}

function instructionsView(cell) {
  const rows = cell.profile.instructions.map((each) => [el("code", {}, each.instruction), el("div", { class: "wrap" }, each.source),
    el("div", { class: "wrap" }, kernelName(each.name)), figure(each.samples), percent(each.share), shareBar(each.share)]);
  return rows.length > 0 && el("div", { id: "instructions" }, el("h3", {}, "Hottest instructions"),
    table(["Instruction", "Source", "Kernel", ">Samples", ">Share", ""], rows));
}

function profileSection() {
  const views = [limitersView, memoryView, rooflineView, counterMetricsView, rawCountersView, operatorChangesView, operatorsView, instructionsView];
  const note = results.kind !== "analysis" && "The limits, roofline, raw counters, operator tree and instructions are those of the cell's first passing trial.";
  return cellSection("profile", "Counters and operators", (cell) => cell.profile,
    (cell) => [note && el("p", { class: "muted" }, note), views.map((view) => view(cell))]);
}
