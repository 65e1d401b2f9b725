// The answer that the page opens with, and the sentences about each cell.

const remark = (tone, label, text, link) =>
  el("span", { class: `remark ${tone}` }, el("span", { class: "badge" }, label), " ", sayingHost(text), link && [" ", link]);
const card = (tone, label, text, cautions = []) => el("p", { class: `card ${tone}` }, label && [el("span", { class: "badge" }, label), " "], sayingHost(text),
  cautions.map((caution) => remark("warned", "caution", caution)));

function conclusionCard(each) {
  const { label } = cellsByName.get(each.cell);
  return card(toneOf(label), label, each.text, each.cautions);
}

function analysisOverview(cell) {
  const [kernels, profile] = [kernelsOf(cell), cell.profile];
  if (kernels.length === 0) return "These files give no complete kernel times. aorta analyze --by shows their other records.";
  const total = kernels.reduce((sum, [, , ns]) => sum + ns, 0);
  const [top, , topNs] = kernels[0];
  const limiter = profile?.limiters.find(([id]) => id === top)?.[1];
  return `${duration(total)} of GPU time in ${counted(kernels.length, "kernel")}. ` +
    `The largest is ${results.kernel_names[top][1]}, with ${percent(total > 0 ? topNs / total : null)}.` + (limiter ? ` ${limiter}` : "");
}

const commandLines = (cell, id) => el("div", { class: "commands" },
  cell.service && [el("span", { class: "muted" }, "Service"), el("code", { class: "service" }, cell.service)],
  el("span", { class: "muted" }, "Command"), el("code", { id }, cell.command));

// Where no cell beats the baseline, or there is only one other, what changed most says more than which is best.
const bestCell = cellsByName.get(results.best?.cell);
const notableConclusions = results.conclusions.filter((each) => each.notable);
const leadingConclusion = !results.bisection && !results.pareto && (bestCell?.baseline == null || results.conclusions.length === 1) ? notableConclusions[0] : undefined;

function answerCards() {
  if (results.bisection) return card("same", "bisection", results.bisection.bisection_text);
  const { explanation } = results;
  const findings = (explanation?.tried || explanation?.findings.length > 0) && findingCards(explanation);
  if (results.kind === "analysis") {
    const overview = card("", "overview", analysisOverview(results.cells[0]));
    return explanation?.fits ? [findings, overview] : [overview, findings];
  }
  if (findings) return findings;
  const ofBest = results.conclusions.find((each) => each.cell === bestCell?.name && each !== leadingConclusion);
  const isTuning = results.search.length > 0 || results.axes.length > 1 || bestCell?.service;
  return [leadingConclusion && conclusionCard(leadingConclusion),
    bestCell && [card("better", null, results.best.text, ofBest?.cautions),
      isTuning && commandLines({ ...bestCell, [bestCell.service ? "service" : "command"]: results.best.command }, "winner")]];
}

// More would push the picture off the first screen.
const CAUTIONS_FIRST = 3;
const laterCautions = results.cautions.slice(CAUTIONS_FIRST);

function answerSection() {
  const tripped = results.gates.filter((gate) => gate.status === "tripped");
  const unclean = results.cells.filter(isUnclean).length;
  const findings = results.bisection ? [] : [results.overview, ...results.summary_lines].filter(Boolean);
  const more = (href, text) => el("a", { href }, text);
  const gate = tripped.length > 0 && remark("tripped", "gate tripped", `${tripped[0].cell}, ${tripped[0].gate}: ${tripped[0].message}`,
    tripped.length > 1 && more("#gates", `and ${tripped.length - 1} more`));
  return el("section", { id: "answer" }, answerCards(),
    findings.length > 0 && el("p", { class: "findings" }, sayingHost(findings.join(" "))), gate,
    unclean > 0 && remark("worse", "failures", `${unclean} of ${counted(results.cells.length, "cell")} had trials that did not pass.`, more("#failures", "See why")),
    results.cautions.slice(0, CAUTIONS_FIRST).map((caution, at) => remark("warned", "caution", caution,
      at === CAUTIONS_FIRST - 1 && laterCautions.length > 0 && more("#warnings", `and ${laterCautions.length} more`))));
}

function conclusionsSection() {
  const shown = notableConclusions.filter((each) => each !== leadingConclusion);
  return shown.length > 0 && section("conclusions", leadingConclusion ? "The other cells" : "Cell by cell", shown.map(conclusionCard));
}

function gatesSection() {
  const rows = ["tripped", "warned", "passed"].flatMap((status) => results.gates.filter((gate) => gate.status === status))
    .map((gate) => [badge(gate.status), wrapping(gate.cell), wrapping(sayingHost(gate.gate)), wrapping(sayingHost(gate.message))]);
  return rows.length > 0 && section("gates", "Gates", table(["Status", "Cell", "Gate", "Why"], rows));
}

const warningsSection = () => laterCautions.length + results.warnings.length > 0 && section("warnings", "Warnings",
  laterCautions.map((caution) => remark("warned", "caution", caution)), results.warnings.map((warning) => remark("warned", "warning", warning)));
