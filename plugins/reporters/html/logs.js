// What ran: the collectors' notes, and each cell's command and files.

function notesView(cells) {
  const places = new Map();
  for (const cell of cells) {
    for (const note of cell.notes) places.set(note.text, [...(places.get(note.text) ?? []), `${note.trials} of ${cell.trials} trials of ${cell.name}`]);
  }
  return [...places].map(([text, where]) => remark("warned", "note", `In ${where.length > 3 ? counted(where.length, "cell") : where.join(", ")}: ${text}`));
}

const trialsView = (cell) => [commandLines(cell),
  longTable([">Trial", "Outcome", "Where", "Files"], cell.samples.trial.map((trial, at) => [String(trial), cell.samples.verdict[at], placeText(cell, at),
    ["stdout.log", "stderr.log", "result.json"].map((file) => [fileLink(`${cell.directory}/trial_${trial}/${file}`, file), " "])])),
  cell.samples.trial.length < cell.trials && muted(`${cell.samples.trial.length} of ${cell.trials} trials are listed and plotted.`)];

function logsSection() {
  const cells = results.cells.filter((cell) => cell.directory);
  return cells.length > 0 && section("logs", "Commands and logs", notesView(cells), closerLook(cells, trialsView, []));
}
