// Elements and figures. Users' text only ever becomes text nodes and attribute values, never markup.
const results = JSON.parse(document.getElementById("results").textContent);
const cellsByName = new Map(results.cells.map((cell) => [cell.name, cell]));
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
const points = (fraction, decimals = 1) => (100 * fraction).toFixed(decimals).replace(/^-(?=0\.0+$)/, "");
const percent = (fraction) => (fraction == null ? ABSENT : points(fraction) + "%");
const signed = (value, text) => (value > 0 ? "+" : "") + text;

function duration(ns) {
  if (ns == null || Number.isNaN(ns)) return ABSENT;
  const [scale, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]].find(([size]) => Math.abs(ns) >= size) || [1, "ns"];
  return `${fourDigits.format(ns / scale)} ${unit}`;
}

function change(ratio, low, high) {
  if (ratio == null) return ABSENT;
  const lookAlike = (decimals) => points(low, decimals) === points(high, decimals);
  const decimals = lookAlike(1) && !lookAlike(2) ? 2 : 1;
  const shift = (value) => signed(Number(points(value - 1, decimals)), points(value - 1, decimals));
  return `${shift(ratio)}%` + (low == null ? "" : ` (${shift(low)} to ${shift(high)})`);
}

const badge = (word) => word && el("span", { class: `badge ${word}` }, word);
// A metric that has no better direction can still change for certain.
const verdictBadge = (each) => badge(each.withheld ? "withheld" : each.significant && each.verdict === "inconclusive" ? "changed" : each.verdict);
const section = (id, title, ...children) => el("section", { id }, el("h2", {}, title), children);

// A path in the run directory. The prefix keeps a name such as "javascript:" from being read as a scheme.
function fileLink(path, text) {
  const href = (path.startsWith("/") ? "file://" : "./") + path.split("/").map(encodeURIComponent).join("/");
  return el("a", { href }, text);
}

// A heading that starts with ">" is a column of numbers.
function table(headings, rows) {
  const style = (column) => (headings[column].startsWith(">") ? "number" : null);
  return el("div", { class: "scroll" }, el("table", {},
    el("thead", {}, el("tr", {}, headings.map((text, column) => el("th", { class: style(column) }, text.replace(/^>/, ""))))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((content, column) => el("td", { class: style(column) }, content)))))));
}

function chooser(label, options, chosen, onChange) {
  const select = el("select", { "aria-label": label, change: () => onChange(select.value) },
    options.map((option) => el("option", { value: option }, option)));
  select.value = chosen;
  return el("label", {}, label + " ", select);
}

// A section about one cell at a time, which starts with the cell that changed most among `conclusions`, or the first.
function cellSection(id, title, applies, view, conclusions = results.conclusions) {
  const names = results.cells.filter(applies).map((cell) => cell.name);
  if (names.length === 0) return null;
  const body = el("div");
  const show = (name) => refill(body, view(cellsByName.get(name)));
  const decided = conclusions.filter((each) => ["worse", "better"].includes(each.verdict));
  const first = [...decided, ...conclusions].map((each) => each.cell).find((name) => names.includes(name)) ?? names[0];
  show(first);
  return section(id, title, names.length > 1 && el("div", { class: "controls" }, chooser("Cell", names, first, show)), body);
}
