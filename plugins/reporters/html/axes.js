// Which setting matters: each axis's share, and a heat map of two.

const isBetter = (a, b) => (objective.better === "higher" ? a > b : a < b);

// A search's evaluations, or else the cells. One that failed has no value.
const evaluations = () => (results.search.length > 0
  ? results.search.map((step) => ({ name: step.cell, settings: results.settings_tried[step.cell], value: step.value, isAllowed: step.meets_requirements }))
  : results.cells.map((cell) => ({ name: cell.name, settings: cell.settings, value: cell.typical[objective.name]?.value, isAllowed: cell.broken_requirements.length === 0 })));

function levelsOf(axis) {
  const values = [...new Set(evaluations().map((each) => each.settings[axis]))];
  return values.every(isNumber) ? values.sort((a, b) => a - b) : values;
}

// Where further axes vary, a square shows the best of its cells.
function heatMap(across, down) {
  const MOST = 40;
  const [columns, rows] = [levelsOf(across), levelsOf(down)];
  if (columns.length > MOST || rows.length > MOST) return muted(`A heat map needs axes of at most ${MOST} values.`);
  const key = (x, y) => JSON.stringify([x, y]);
  const standing = (each) => (each.name === results.best?.cell ? 3 : each.value == null ? 0 : each.isAllowed ? 2 : 1);
  const squares = new Map();
  for (const each of evaluations()) {
    const place = key(each.settings[across], each.settings[down]);
    const held = squares.get(place);
    if (!held || (standing(each) - standing(held) || isBetter(each.value, held.value)) > 0) squares.set(place, each);
  }
  const values = [...squares.values()].map((each) => each.value).filter((value) => value != null).sort((a, b) => a - b);
  // By rank, or one terrible setting would make all the good ones look alike.
  const strength = (value) => values.filter((other) => isBetter(value, other)).length / Math.max(1, values.length - 1);
  const hasRoom = columns.length <= 12;
  const square = (each) => {
    if (!each) return el("td");
    if (each.value == null) return el("td", { class: "failed", title: `${each.name}: failed` }, "\u00d7");
    return el("td", { class: each.name === results.best?.cell ? "top" : each.isAllowed ? null : "broken", title: `${each.name}: ${figure(each.value)}`,
      style: `background-color: color-mix(in srgb, var(--same) ${Math.round(6 + 52 * strength(each.value) ** 2)}%, transparent)` }, hasRoom && figure(each.value));
  };
  const shown = [...squares.values()];
  return [el("table", { id: "heat-map", class: hasRoom ? null : "dense" },
    el("tr", {}, el("td"), el("th", { colspan: columns.length, class: "axis" }, across)),
    el("tr", {}, el("th", { class: "axis" }, down), columns.map((x) => el("th", {}, x))),
    rows.map((y) => el("tr", {}, el("th", {}, y), columns.map((x) => square(squares.get(key(x, y))))))),
  muted(`${sayingHost(objective.name)}${results.axes.length > 2 ? ", the best over the other axes" : ""}. Stronger colour is better`,
    results.best && ", and the best is framed", shown.some((each) => each.value == null) && "; \u00d7\u00a0failed",
    shown.some((each) => standing(each) === 1) && "; hatched breaks a requirement", ".")];
}

function axesSection() {
  if (results.axes.length < 2 || !objective) return null;
  const names = results.axes.map((axis) => axis.name);
  const pair = (results.interactions[0]?.axes ?? names).slice(0, 2).sort((a, b) => levelsOf(b).length - levelsOf(a).length);
  const map = el("div");
  function show(across, down) {
    refill(map, heatMap(across, down), names.length > 2 && el("div", { class: "controls muted" },
      chooser("Across", names, across, (name) => show(name, name === down ? across : down)),
      chooser("Down", names, down, (name) => show(name === across ? down : across, name))));
  }
  show(...(levelsOf(pair[0]).length > 12 ? pair.reverse() : pair));
  const shares = [...results.axes.map((axis) => [axis.name, axis.share]), ...results.interactions.map((each) => [each.axes.join(" with "), each.share])];
  return section("axes", "Which setting matters", el("div", { class: "beside" }, map,
    table(["Axis", ">Share of the variation", ""], shares.map(([name, share]) => [wrapping(name), percent(share), shareBar(share)]))));
}
