// The kernel sections: what makes up a change, and the table of all kernels.
const VERDICTS = ["better", "worse", "same", "inconclusive"];

// A long name opens to its whole text.
function kernelName(id) {
  const [whole, short] = results.kernel_names[id];
  if (whole === short) return el("code", {}, whole);
  return el("details", {}, el("summary", {}, el("code", {}, short)), el("code", { class: "whole" }, whole));
}

// A bar from zero for each cause of a kernel's change: its number of calls, and its time per call.
const causesOf = (kernel) => [kernel.from_calls_ns ?? 0, kernel.from_time_per_call_ns ?? kernel.delta_ns];
function changeBar(kernel, x) {
  const bar = (value, at) => shape("rect", { class: ["calls", "time"][at], x: Math.min(x(0), x(value)), y: 10 * at, width: Math.abs(x(value) - x(0)), height: 9 },
    shape("title", {}, signed(value, duration(value))));
  return shape("svg", { width: 200, height: 20 }, shape("path", { class: "reference", d: `M${x(0)} -3v27` }), causesOf(kernel).map(bar));
}

// Those whose change is significant or large, and is not dwarfed by the first one's.
function chiefChanges(attribution) {
  const size = (kernel) => Math.abs(kernel.delta_ns);
  const most = results.attributions.length <= 2 ? Infinity : results.attributions.length <= 8 ? 5 : 2;
  return attribution.kernels.filter((kernel) => size(kernel) >= 0.02 * size(attribution.kernels[0]) &&
    (kernel.change !== "changed" || kernel.is_decided || size(kernel) >= 0.01 * attribution.cell_ns)).slice(0, most);
}

function changesSection() {
  const order = new Map(results.conclusions.map((each, at) => [each.cell, at]));
  const groups = results.attributions.map((each) => ({ ...each, kernels: chiefChanges(each) })).filter((each) => each.kernels.length > 0)
    .sort((a, b) => order.get(a.candidate) - order.get(b.candidate));
  if (groups.length === 0) return null;
  const x = scale([0, ...groups.flatMap((each) => each.kernels.flatMap(causesOf))], 0, 200);
  const row = (kernel) => [
    wrapping(kernelName(kernel.name),
      kernel.change === "replaced" && el("div", { class: "muted" }, "replaces ", kernelName(kernel.replaces)),
      (kernel.counters ?? []).map((each) => el("div", { class: "muted" }, `${each.title}: ${figure(each.baseline)} \u2192 ${figure(each.candidate)} ${each.unit}`))),
    changeBar(kernel, x), signed(kernel.delta_ns, duration(kernel.delta_ns)), percent(kernel.share),
    `${figure(kernel.baseline_calls)} \u2192 ${figure(kernel.candidate_calls)}`, `${duration(kernel.baseline_ns)} \u2192 ${duration(kernel.candidate_ns)}`];
  const title = (each) => {
    const rest = each.kernels.reduce((left, kernel) => left - kernel.delta_ns, each.delta_ns);
    return [el("strong", {}, each.candidate), ` against ${each.baseline}: ${signed(each.delta_ns, duration(each.delta_ns))} of GPU time per trial`,
      Math.abs(rest) >= 1 && el("span", { class: "muted" }, `, with ${signed(rest, duration(rest))} from kernels not listed`)];
  };
  const view = groupedTable(["Kernel", "", ">Change", ">Share", ">Calls", ">Time"], groups.map((each) => ({ title: title(each), rows: each.kernels.map(row) })));
  return section("changes", "Which kernels changed",
    timedCells.length > 0 && bySteps && muted("These are sums over a whole trial, and not over one steady step."), view,
    el("p", { class: "legend" }, swatch("var(--calls)", "from the number of calls"), swatch("var(--time)", "from the time per call"),
      groups.length < results.attributions.length && "In the other cells no kernel's time has clearly changed."));
}

function kernelRows(cell) {
  const kernels = kernelsOf(cell);
  const total = kernels.reduce((sum, kernel) => sum + kernel[2], 0);
  const rows = new Map(kernels.map(([id, calls, ns]) => [id, { id, calls, ns, mean: calls ? ns / calls : null, share: total > 0 ? ns / total : null }]));
  for (const [id, ratio, low, high, verdict] of JSON.parse(cell.kernel_verdicts_text)) {
    rows.set(id, { id, calls: 0, ns: 0, ...rows.get(id), ratio, low, high,
      // Whether one kernel is better than another that did its job shows in the chart above.
      verdict: ratio === null || ratio === 0 ? null : VERDICTS[verdict] });
  }
  return [...rows.values()].map((row) => ({ ...row, name: results.kernel_names[row.id][1] }));
}

// Sortable and searchable. Only a page of rows is in the document at a time.
function kernelTable(cell) {
  const columns = [
    ["Kernel", "name", (row) => wrapping(kernelName(row.id))],
    [">Calls", "calls", (row) => figure(row.calls)],
    [">Total", "ns", (row) => duration(row.ns)],
    [">Mean", "mean", (row) => duration(row.mean)],
    [">Share", "share", (row) => el("div", { class: "share" }, percent(row.share), shareBar(row.share))],
    [">Change (95% interval)", "ratio", (row) => (row.ratio === null ? "appeared" : row.ns === 0 && row.ratio === 0 ? "vanished" : change(row.ratio, row.low, row.high))],
    ["Verdict", "verdict", (row) => badge(row.verdict)],
  ].slice(0, cell.kernel_verdicts_text !== "[]" ? 7 : 5);
  const all = kernelRows(cell);
  const state = { key: "ns", descending: true, query: "", limit: FIRST_ROWS };
  const body = el("div");

  function order(a, b) {
    const [left, right] = [a[state.key], b[state.key]];
    if (left == null || right == null) return (left == null) - (right == null);
    return (left < right ? -1 : +(left > right)) * (state.descending ? -1 : 1);
  }
  function update(changes) {
    Object.assign(state, changes);
    const rows = all.filter((row) => results.kernel_names[row.id][0].toLowerCase().includes(state.query)).sort(order);
    const view = table(columns.map(([heading]) => heading), rows.slice(0, state.limit).map((row) => columns.map(([, , show]) => show(row))));
    view.querySelectorAll("th").forEach((heading, at) => {
      const key = columns[at][1];
      if (key === state.key) heading.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
      const sort = () => update({ key, descending: key === state.key ? !state.descending : key !== "name" });
      refill(heading, el("button", { click: sort }, heading.textContent));
    });
    refill(body, view, el("p", { class: "muted count" }, `${Math.min(state.limit, rows.length)} of ${rows.length} kernels `,
      rows.length > state.limit && el("button", { click: () => update({ limit: state.limit + 500 }) }, "Show more")));
  }
  update({});
  const search = el("input", { type: "search", placeholder: "Search whole names", "aria-label": "Search kernels",
    input: () => update({ query: search.value.toLowerCase(), limit: FIRST_ROWS }) });
  return [el("div", { class: "controls" }, el("h3", {}, results.kind === "analysis" ? "All kernels" : "All kernels, per trial"), search), el("div", { id: "kernel-table" }, body)];
}

function kernelsSection() {
  const cells = results.cells.filter((cell) => cell.kernel_count > 0);
  const changed = new Set(results.attributions.filter((each) => chiefChanges(each).length > 0).map((each) => each.candidate));
  const byInterest = [...results.conclusions].sort((a, b) => changed.has(b.cell) - changed.has(a.cell));
  return cells.length > 0 && section("kernels", "Kernels", closerLook(cells, kernelTable, byInterest));
}
