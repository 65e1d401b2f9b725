// Why kernels take the time they do: counter metrics, operators and sampled instructions.

const shareBar = (fraction) => fraction != null &&
  shape("svg", { width: 100, height: 18 }, shape("rect", { class: "track", y: 5, width: 100, height: 9 }),
    shape("rect", { class: "filled", y: 5, width: 100 * Math.max(0, Math.min(1, fraction)), height: 9 }));

// The columns that judge a cell's metric against its baseline; none for a baseline.
function judgement(cell) {
  if (cell.baseline == null) return { headings: [], of: () => [] };
  return {
    headings: [">Change (95% interval)", "Verdict"],
    of(metric) {
      const each = comparisonsOf(cell).get(metric);
      return each ? [change(each.ratio, each.ci_low, each.ci_high), badge(each.label)] : ["", ""];
    },
  };
}

const limitersView = (cell) => cell.profile.limiters.map(([id, text]) => el("div", { class: "card limiter" }, el("div", {}, kernelName(id)), text));

function counterMetricsView(cell) {
  const described = Object.entries(cell.profile.metrics ?? {});
  if (described.length === 0) return null;
  const titleOf = (id) => id.replaceAll("_", " ");
  const tables = [...new Set(described.map(([, metric]) => titleOf(metric.table)))];
  const scopes = ["all kernels", ...cell.kernel_metrics.map(([id], at) => `${at + 1}. ${results.kernel_names[id][1]}`)];
  const body = el("div");
  function show(scope) {
    const [kernel, ofKernel] = cell.kernel_metrics[scopes.indexOf(scope) - 1] ?? [];
    const base = cellsByName.get(cell.baseline);
    const ofBaseKernel = base?.kernel_metrics.find(([id]) => id === kernel)?.[1];
    const judged = ofKernel ? judgement({}) : judgement(cell);
    const rows = (title) => described.filter(([, metric]) => titleOf(metric.table) === title).map(([id, metric]) => {
      const value = ofKernel ? ofKernel[id] : cell.typical[id]?.value;
      const share = value != null && metric.peak > 0 ? value / metric.peak : null;
      return [el("span", { title: id }, metric.title, !ofKernel && metric.impossible && el("span", { class: "badge worse" }, " impossible")),
        ...(base ? [figure(ofKernel ? ofBaseKernel?.[id] : base.typical[id]?.value)] : []),
        figure(value), metric.unit, figure(metric.peak), percent(share), shareBar(share), ...judged.of(id)];
    });
    refill(body, groupedTable(["Metric", ...(base ? [">Baseline"] : []), ">Value", "Unit", ">Peak", ">Of peak", "", ...judged.headings],
      tables.map((title) => ({ title: el("strong", {}, title), rows: rows(title) }))));
  }
  show(scopes[0]);
  return el("div", { id: "counter-metrics" },
    el("div", { class: "controls" }, el("h3", {}, "Counter metrics"), scopes.length > 2 && chooser("For", scopes, scopes[0], show)), body);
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
  const update = () => refill(body, table(["Operator", ">Launches", ">GPU time", ">Share", ""], roots.flatMap((root) => rowsOf(root, 0))));
  update();
  return el("div", { id: "operators" }, el("h3", {}, "Operators"),
    muted(`${percent(cell.profile.operator_coverage)} of GPU time was launched inside an operator.`), body);
}

// Each operator's time over all the places that call it, largest change first.
function operatorChangesView(cell) {
  const size = (each) => Math.abs(each.candidate_value - each.baseline_value);
  const rows = [...comparisonsOf(cell).values()].filter((each) => each.name.startsWith("operator:"))
    .sort((a, b) => size(b) - size(a))
    .map((each) => [wrapping(each.name.slice("operator:".length)), duration(1e6 * each.baseline_value),
      duration(1e6 * each.candidate_value), change(each.ratio, each.ci_low, each.ci_high), badge(each.verdict)]);
  return rows.length > 0 && el("div", { id: "operator-changes" }, el("h3", {}, `Operators against ${cell.baseline}`),
    table(["Operator", ">Baseline", ">GPU time", ">Change (95% interval)", "Verdict"], rows));
}

function instructionsView(cell) {
  const rows = cell.profile.instructions.map((each) => [el("code", {}, each.instruction), wrapping(each.source),
    wrapping(kernelName(each.name)), figure(each.samples), percent(each.share), shareBar(each.share)]);
  return rows.length > 0 && el("div", { id: "instructions" }, el("h3", {}, "Hottest instructions"),
    longTable(["Instruction", "Source", "Kernel", ">Samples", ">Share", ""], rows));
}

// For all cells at once: what limits the longest kernel, and the counter metrics and operators that are better or worse.
function profilesOverview(cells) {
  const title = (cell, name) => cell.profile.metrics?.[name]?.title ?? name.replace(/^operator:/, "");
  const changes = (cell) => [...comparisonsOf(cell).values()].filter((each) => isDecided(each.verdict) && isDetail(metricNamed(each.name) ?? {}))
    .map((each) => el("span", { class: "key" }, `${title(cell, each.name)} `, el("span", { class: `badge ${each.verdict}` }, change(each.ratio)), " "));
  const rows = cells.map((cell) => [wrapping(cell.name), cell.profile.limiters.slice(0, 1).map(([id, text]) => wrapping(kernelName(id), " ", text)), changes(cell)]);
  return rows.some(([, limiters, changed]) => limiters.length + changed.length > 0) &&
    el("div", { id: "profiles" }, table(["Cell", "What limits its longest kernel", "Better or worse than the baseline"], rows));
}

function profileSection() {
  const cells = rankedCells.filter((cell) => cell.profile);
  const views = [limitersView, memoryView, rooflineView, operatorChangesView, operatorsView, instructionsView, counterMetricsView, rawCountersView];
  const note = results.kind !== "analysis" && "The limits, roofline, raw counters, operator tree and instructions are those of the cell's first passing trial.";
  return cells.length > 0 && section("profile", "Counters and operators", cells.length > 1 && profilesOverview(cells),
    closerLook(cells, (cell) => [note && muted(note), views.map((view) => view(cell))]));
}
