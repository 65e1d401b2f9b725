// Where the time went: a bar for each cell, and for one cell a waterfall, its step times and a typical step.

const PARTS = {
  kernel: ["compute_ns", "kernels"], communication: ["exposed_comm_ns", "exposed communication"], copy: ["exposed_memory_ns", "exposed copies"],
  sync: ["idle_sync_ns", "idle: after a wait"], launch: ["idle_launch_ns", "idle: launching"], host: ["idle_host_ns", "idle: host work"],
  idle: ["idle_unknown_ns", "idle: cause not recorded"],
};
const timedCells = results.cells.filter((cell) => cell.timeline);
const bySteps = timedCells.every((cell) => cell.timeline.steps) && results.metrics.some((metric) => metric.name === "step_gpu_time_ms");
const timeOf = (cell) => (bySteps ? cell.timeline.steps : cell.timeline.whole);
const partsOf = (cell) => Object.entries(PARTS).map(([cause, [key]]) => [cause, timeOf(cell)[key]]);
const shortLabel = (text, most = 28) => (text.length > most ? "\u2026" + text.slice(1 - most) : text);

// Rows of blocks on one time axis. A row is {label, blocks: [[cause, from, length]], note}.
function blockChart(id, title, rows) {
  const [LEFT, RIGHT, ROW] = [190, 1000, 24];
  const x = scale([0, ...rows.flatMap((row) => row.blocks.map(([, from, length]) => from + length))], LEFT, RIGHT);
  const height = ROW * rows.length;
  const block = ([cause, from, length], y) => shape("rect", { class: `part ${cause}`, x: x(from), y: y + 3, width: x(from + length) - x(from), height: ROW - 6 },
    shape("title", {}, `${PARTS[cause]?.[1] ?? cause}: ${duration(length)}`));
  return el("div", { id }, el("h3", {}, title), shape("svg", { viewBox: `0 0 ${RIGHT + 130} ${height + 20}`, role: "img", "aria-label": title },
    x.ticks.map((tick) => [shape("path", { class: "grid", d: `M${x(tick)} 0v${height}` }),
      shape("text", { x: x(tick), y: height + 14, "text-anchor": "middle" }, tick === 0 ? "0" : duration(tick))]),
    rows.map((row, at) => [
      shape("text", { class: "label", x: LEFT - 8, y: ROW * at + 16, "text-anchor": "end" }, shortLabel(row.label), shape("title", {}, row.label)),
      row.blocks.map((each) => block(each, ROW * at)),
      shape("text", { x: x(Math.max(0, ...row.blocks.map(([, from, length]) => from + length))) + 6, y: ROW * at + 16 }, row.note)])));
}

function stackedRow(label, lengths) {
  let end = 0;
  const blocks = lengths.filter(([, length]) => length > 0).map(([cause, length]) => [cause, (end += length) - length, length]);
  return { label, blocks, note: duration(end) };
}

function waterfall(base, cell, conclusion) {
  let level = conclusion.time.baseline_ns;
  const move = (cause, label, change) => {
    level += change;
    return { label, blocks: [[cause, Math.min(level, level - change), Math.abs(change)]], note: signed(change, duration(change)) };
  };
  return blockChart("waterfall", `From ${base.name} to ${cell.name}`, [
    stackedRow(base.name, partsOf(base)),
    ...conclusion.causes.map((each) => move(each.cause, PARTS[each.cause][1], each.change_ns)),
    move("noise", "small or within the noise", conclusion.time.unexplained_ns),
    stackedRow(cell.name, partsOf(cell))]);
}

function stepTimesChart(cells) {
  const [LEFT, RIGHT, HEIGHT] = [190, 1000, 150];
  const isSteady = (steps, step) => step >= steps.steady_from && step < steps.steady_from + steps.steady_count + (steps.skipped?.length ?? 0) && !steps.skipped?.includes(step);
  const all = cells.flatMap(({ timeline: { steps } }) => steps.times.map(([step, ns]) => [step, ns, isSteady(steps, step)]));
  // A compile step would flatten all the others, so it stands at the top edge.
  const top = 1.5 * Math.max(...all.filter(([, , steady]) => steady).map(([, ns]) => ns), ...cells.map((cell) => cell.timeline.steps.step_ns));
  const x = scale([1, ...all.map(([step]) => step + 1)], LEFT, RIGHT);
  const y = scale([0, ...all.map(([, ns]) => Math.min(ns, top))], HEIGHT, 6);
  const series = (cell, at) => {
    const { steps } = cell.timeline;
    const tone = at === cells.length - 1 ? "own" : "other";
    return [steps.times.map(([step, ns]) => shape("circle", { class: `step ${tone} ${isSteady(steps, step) ? "" : "left-out"}`, cx: x(step + 1), cy: y(ns), r: 3.5 },
      shape("title", {}, `${cell.name}, step ${step + 1}: ${duration(ns)}`))),
    shape("circle", { class: `step ${tone}`, cx: RIGHT + 14, cy: 12 + 16 * at, r: 3.5 }), shape("text", { x: RIGHT + 22, y: 16 + 16 * at }, shortLabel(cell.name, 18))];
  };
  return el("div", { id: "step-times" }, el("h3", {}, "Step time by step number; hollow points are left out, as warm-up or by the window"),
    shape("svg", { viewBox: `0 0 ${RIGHT + 130} ${HEIGHT + 20}`, role: "img", "aria-label": "Step times" },
      y.ticks.map((tick) => [shape("path", { class: "grid", d: `M${LEFT} ${y(tick)}H${RIGHT}` }),
        shape("text", { x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, tick === 0 ? "0" : duration(tick))]),
      x.ticks.filter((tick) => Number.isInteger(tick) && tick > 0).map((tick) => shape("text", { x: x(tick), y: HEIGHT + 16, "text-anchor": "middle" }, String(tick))),
      cells.map(series)));
}

function cellTimeView(cell) {
  const base = cellsByName.get(cell.baseline);
  const conclusion = results.conclusions.find((each) => each.cell === cell.name);
  const stepped = [base, cell].filter((each) => each?.timeline?.steps);
  return [
    (conclusion?.causes.length > 0 || stepped.length > 0) && partsLegend(),
    conclusion?.causes.length > 0 && waterfall(base, cell, conclusion),
    muted(cell.timeline.steps ? `${cell.name}: ${cell.timeline.description}.` : `${cell.name} has no steps: ${cell.timeline.no_steps}.`,
      cell.timeline.awaited_rank != null && ` The other ranks wait for rank ${cell.timeline.awaited_rank}.`),
    stepped.length > 0 && [blockChart("typical-step", "A typical step, from start to end", stepped.map((each) => stackedRow(each.name, each.timeline.steps.typical_step))),
      stepTimesChart(stepped)],
  ];
}

function partsLegend() {
  const seen = Object.keys(PARTS).filter((cause) => timedCells.some((cell) => timeOf(cell)[PARTS[cause][0]] > 0));
  return el("p", { class: "legend" }, seen.map((cause) => el("span", { class: "key" }, el("span", { class: `part ${cause}` }, "\u25a0\u00a0"), PARTS[cause][1])));
}

const hasDetail = timedCells.some((cell) => cell.timeline.steps || cell.timeline.awaited_rank != null) || results.conclusions.some((each) => each.causes.length > 0);

const splitSection = () => timedCells.length > 0 && section("timeline", "Where the time went",
  blockChart("split", bySteps ? "One steady step" : "The whole recording",
    rankedCells.filter((cell) => cell.timeline).map((cell) => stackedRow(cell.name, partsOf(cell)))), partsLegend(),
  !hasDetail && cellTimeView(timedCells[0]));

const stepsSection = () => timedCells.length > 0 && hasDetail && section("steps", "Step by step", closerLook(timedCells, cellTimeView));
