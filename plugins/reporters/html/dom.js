// Elements and figures. Users' text only ever becomes text nodes and attribute values, never markup.
const results = JSON.parse(document.getElementById("results").textContent);
const cellsByName = new Map(results.cells.map((cell) => [cell.name, cell]));
const objective = results.metrics.find((metric) => metric.name === results.headline_metric);
const comparisonsByCell = new Map(results.cells.map((cell) => [cell.name, new Map()]));
for (const each of results.comparisons) comparisonsByCell.get(each.candidate)?.set(each.name, each);
const comparisonsOf = (cell) => comparisonsByCell.get(cell.name);
const kernelsOf = (cell) => JSON.parse(cell.kernels_text);  // each is [name, calls, total ns]
const isDecided = (verdict) => verdict === "better" || verdict === "worse";
const ABSENT = "\u2014";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const refill = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));

const fourDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const wholeNumber = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const figure = (value) => (value == null ? ABSENT : (Math.abs(value) >= 1e4 ? wholeNumber : fourDigits).format(value));
const points = (fraction, decimals = 1) => (100 * fraction).toFixed(decimals).replace(/^-(?=0(\.0+)?$)/, "");
const percent = (fraction) => (fraction == null ? ABSENT : points(fraction) + "%");
const signed = (value, text) => (value > 0 ? "+" : "") + text;
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
// In a GPU tool, a reader takes any memory for the GPU's.
const sayingHost = (text) => text.replace(/\bpeak_memory_mib\b(?! \([^)]*host)/g, "$& (host memory)");

function duration(ns) {
  if (ns == null || Number.isNaN(ns)) return ABSENT;
  const [scale, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]].find(([size]) => Math.abs(ns) >= size) || [1, "ns"];
  return `${fourDigits.format(ns / scale)} ${unit}`;
}

function change(ratio, low, high) {
  if (ratio == null) return ABSENT;
  const lookAlike = (decimals) => points(low, decimals) === points(high, decimals);
  const decimals = ratio >= 11 || high - low >= 0.1 ? 0 : lookAlike(1) && !lookAlike(2) ? 2 : 1;
  const shift = (value) => signed(Number(points(value - 1, decimals)), points(value - 1, decimals));
  return `${shift(ratio)}%` + (low == null ? "" : ` (${shift(low)} to ${shift(high)})`);
}

// A label of two words, such as "fails more", is one class.
const toneOf = (word) => word.replace(" ", "-");
const badge = (word) => word && el("span", { class: `badge ${toneOf(word)}` }, word);
const muted = (...content) => el("p", { class: "muted" }, content);
const wrapping = (...content) => el("div", { class: "wrap" }, content);
const swatch = (colour, label) => el("span", { class: "key" }, el("span", { style: `color: ${colour}` }, "\u25a0\u00a0"), label);
const section = (id, title, ...children) => el("section", { id }, el("h2", {}, title), children);

// A path in the run directory. The prefix keeps a name such as "javascript:" from being read as a scheme.
function fileLink(path, text) {
  const href = (path.startsWith("/") ? "file://" : "./") + path.split("/").map(encodeURIComponent).join("/");
  return el("a", { href }, text);
}

// A heading that starts with ">" is a column of numbers. A long one may break after an underscore.
function table(headings, rows) {
  const style = (column) => (headings[column].startsWith(">") ? "number" : null);
  const breakable = (text) => text.replace(/^>/, "").split(/(?<=_)/).map((part, at) => [at > 0 && el("wbr"), part]);
  return el("table", {},
    el("thead", {}, el("tr", {}, headings.map((text, column) => el("th", { class: style(column) }, breakable(text))))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((content, column) => el("td", { class: style(column) }, content))))));
}

// A group is {title, rows}.
function groupedTable(headings, groups) {
  const view = table(headings, groups.flatMap((group) => group.rows));
  const rows = [...view.tBodies[0].rows];
  for (const group of groups) rows.splice(0, group.rows.length)[0].before(el("tr", { class: "group" }, el("td", { colspan: headings.length }, group.title)));
  return view;
}

// For reference detail, whose first rows matter most.
const FIRST_ROWS = 25;
function longTable(headings, rows) {
  const view = el("div", {}, table(headings, rows.slice(0, FIRST_ROWS)), rows.length > FIRST_ROWS &&
    el("p", {}, el("button", { click: () => refill(view, table(headings, rows)) }, `Show all ${figure(rows.length)} rows`)));
  return view;
}

function chooser(label, options, chosen, onChange) {
  const select = el("select", { "aria-label": label, change: () => onChange(select.value) },
    options.map((option) => el("option", { value: option }, option)));
  select.value = chosen;
  return el("label", {}, label + " ", select);
}

// An extra view of one of `cells`. It starts with the one that changed most, or the first.
function closerLook(cells, view, conclusions = results.conclusions) {
  const names = cells.map((cell) => cell.name);
  const body = el("div");
  const show = (name) => refill(body, view(cellsByName.get(name)));
  const decided = conclusions.filter((each) => isDecided(each.verdict));
  const first = [...decided, ...conclusions].map((each) => each.cell).find((name) => names.includes(name)) ?? names[0];
  show(first);
  return [names.length > 1 && el("div", { class: "controls closer" }, chooser("A closer look at", names, first, show)), body];
}
