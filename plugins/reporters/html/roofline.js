// The roofline: each kernel's arithmetic rate against its intensity, under the device's limits.
const LEVELS = { hbm: "HBM", l2: "L2", l1: "L1", lds: "LDS" };
const levelName = (level) => LEVELS[level] ?? level;
const BOUND_CLASSES = { memory: "calls", compute: "time" };

// A logarithmic scale over whole decades. Zero lies at its low edge.
function logScale(values, from, to) {
  const logs = values.filter((value) => value > 0).map(Math.log10);
  const high = Math.floor(logs.length > 0 ? Math.max(...logs) : 0) + 1;
  const low = Math.min(high - 2, Math.ceil(Math.min(high, ...logs)) - 1);
  const position = (value) => (value > 0 ? from + ((to - from) * (Math.log10(value) - low)) / (high - low) : from);
  position.ticks = Array.from({ length: high - low + 1 }, (_, at) => Number(`1e${low + at}`));
  return position;
}

function roofShapes(roofs, level, x, y) {
  const [left, right, floor] = [x.ticks[0], x.ticks.at(-1), y.ticks[0]];
  const peaks = [["vector", roofs.vector_gflops], ["matrix", roofs.matrix_gflops]].filter(([, peak]) => peak > 0);
  const slopes = Object.entries(roofs.bandwidths).filter(([, bandwidth]) => bandwidth > 0);
  const top = peaks.length > 0 ? Math.max(...peaks.map(([, peak]) => peak)) : y.ticks.at(-1);
  const widest = Math.max(0, ...slopes.map(([, bandwidth]) => bandwidth));
  const angle = (Math.atan2(y(10) - y(1), x(10) - x(1)) * 180) / Math.PI;
  return [
    slopes.map(([name, bandwidth]) => {
      const [start, end] = [Math.max(left, floor / bandwidth), Math.min(right, top / bandwidth)];
      const [startX, startY] = [x(start), y(start * bandwidth)];
      return start < end && [
        shape("path", { class: name === level ? "roof chosen" : "roof", d: `M${startX} ${startY}L${x(end)} ${y(end * bandwidth)}` }),
        shape("text", { transform: `translate(${startX} ${startY}) rotate(${angle})`, x: 14, y: -4 },
          `${levelName(name)} ${figure(Math.round(bandwidth))} GB/s`)];
    }),
    peaks.map(([name, peak], at) => [
      shape("path", { class: "roof peak", d: `M${x(Math.max(left, widest > 0 ? peak / widest : 0))} ${y(peak)}H${x(right)}` }),
      shape("text", { x: x(right) - 4, y: y(peak) + (at === 0 && peaks.length > 1 ? 13 : -4), "text-anchor": "end" },
        `${roofs.data_type} ${name} ${figure(Math.round(peak))} GFLOP/s`)]),
  ];
}

function rooflinePlot(kernels, roofs, level) {
  const peaks = [roofs.vector_gflops, roofs.matrix_gflops];
  const ridges = Object.values(roofs.bandwidths).flatMap((bandwidth) => peaks.map((peak) => (bandwidth > 0 ? peak / bandwidth : 0)));
  // The axes cover every level, so that they stay put when the level changes.
  const intensities = kernels.flatMap((kernel) => Object.values(kernel.levels).map((each) => each.intensity));
  const x = logScale([...intensities, ...ridges, ...ridges.map((ridge) => ridge / 10)], 80, 880);
  const y = logScale([...kernels.map((kernel) => kernel.gflops), ...peaks], 390, 14);
  const longest = Math.max(1, ...kernels.map((kernel) => kernel.total_ns));
  const point = (kernel) => {
    const { intensity, bound } = kernel.levels[level];
    return shape("circle", { class: `point ${BOUND_CLASSES[bound] ?? ""}`, cx: x(intensity), cy: y(kernel.gflops), r: 3 + 5 * Math.sqrt(kernel.total_ns / longest) },
      shape("title", {}, `${results.kernel_names[kernel.name][1]}\n${figure(intensity)} FLOP/byte, ${figure(kernel.gflops)} GFLOP/s`));
  };
  return shape("svg", { viewBox: "0 0 900 430", style: "max-width: 900px", role: "img", "aria-label": `Roofline at ${levelName(level)}` },
    x.ticks.map((tick) => [shape("path", { class: "grid", d: `M${x(tick)} 14V390` }),
      shape("text", { x: x(tick), y: 410, "text-anchor": "middle" }, tickText(tick))]),
    y.ticks.map((tick) => [shape("path", { class: "grid", d: `M80 ${y(tick)}H880` }),
      shape("text", { x: 70, y: y(tick) + 4, "text-anchor": "end" }, tickText(tick))]),
    shape("text", { x: 480, y: 426, "text-anchor": "middle" }, `FLOP per byte of ${levelName(level)} traffic`),
    shape("text", { transform: "translate(10 200) rotate(-90)", "text-anchor": "middle" }, "GFLOP/s"),
    roofShapes(roofs, level, x, y),
    kernels.filter((kernel) => kernel.gflops != null && kernel.levels[level]?.intensity != null).map(point));
}

function rooflineView(cell) {
  const kernels = cell.profile.rooflines;
  if (kernels.length === 0) return null;
  if (kernels.every((kernel) => kernel.gflops === 0)) return muted("There is no roofline, because no floating-point arithmetic was counted.");
  const roofs = cell.profile.roofs ?? { bandwidths: {} };
  const levels = Object.keys(kernels[0].levels);
  const body = el("div");
  function show(name) {
    const level = levels.find((each) => levelName(each) === name);
    const drawn = rooflinePlot(kernels, roofs, level);
    const undrawn = kernels.length - drawn.querySelectorAll(".point").length;
    refill(body, drawn,
      muted("Larger points take more time. A kernel with no arithmetic lies at the lower left corner. ",
        undrawn > 0 && `${undrawn} of ${kernels.length} kernels have no time, or no counted traffic at this level, and are not drawn. `,
        !drawn.querySelector(".roof") && "There are no roofs, because no ceilings were given: see aorta roofline and --ceilings."),
      longTable(["Kernel", ">Time", ">FLOP/byte", ">GFLOP/s", ">Attainable", ">Reached", "Bound"], kernels.map((kernel) => {
        const { intensity, attainable_gflops: attainable, bound } = kernel.levels[level] ?? {};
        const reached = level === "hbm" ? kernel.reached : attainable > 0 && kernel.gflops != null ? kernel.gflops / attainable : null;
        return [wrapping(kernelName(kernel.name)), duration(kernel.total_ns), figure(intensity),
          figure(kernel.gflops), figure(attainable), percent(reached), el("span", { class: BOUND_CLASSES[bound] }, bound ?? ABSENT)];
      })));
  }
  show(levelName(levels[0]));
  return el("div", { id: "roofline" },
    el("div", { class: "controls" }, el("h3", {}, "Roofline"), chooser("Level", levels.map(levelName), levelName(levels[0]), show),
      Object.entries(BOUND_CLASSES).map(([bound, kind]) => el("span", {}, el("span", { class: kind }, "\u25cf "), `${bound}-bound`))),
    body);
}
