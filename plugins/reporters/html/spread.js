// How the work was spread: over the ranks of each trial, and over hosts and devices.

function placeText(cell, at) {
  const place = cell.places[cell.samples.place[at]];
  return place ? [place.host, place.device && `device ${place.device}`, place.job && `job ${place.job}`].filter(Boolean).join(", ") : ABSENT;
}

function rankBar(rank, longest) {
  const WIDTH = 220;
  const part = (kind, from, ns) => shape("rect", { class: kind, x: (WIDTH * from) / longest, y: 2, width: (WIDTH * ns) / longest, height: 10 });
  return longest > 0 && shape("svg", { width: WIDTH, height: 14, role: "img", "aria-label": "Compute and collective time" },
    part("time", 0, rank.compute_ns), part("calls", rank.compute_ns, rank.collective_ns));
}

function rankView(cell) {
  const longest = cell.ranks.reduce((most, rank) => Math.max(most, rank.total_ns), 0);
  const kernels = cell.rank_balance?.straggler_kernels ?? [];
  return [
    cell.ranks.length > 0 && [
      muted("GPU time per trial: ", el("span", { class: "time" }, "\u25a0"), " compute, ",
        el("span", { class: "calls" }, "\u25a0"), " in collective kernels, which includes waiting for other ranks.",
        cell.rank_count > cell.ranks.length && ` These ${cell.ranks.length} of ${cell.rank_count} ranks have the most compute time.`),
      table([">Rank", "Host", "", ">GPU time", ">Compute", ">Collective", ">Collective share"], cell.ranks.map((rank) => [
        rank.rank === cell.rank_balance?.straggler ? el("span", { class: "badge worse" }, String(rank.rank)) : String(rank.rank),
        rank.host ?? ABSENT, rankBar(rank, longest), duration(rank.total_ns), duration(rank.compute_ns), duration(rank.collective_ns),
        percent(rank.collective_share)]))],
    kernels.length > 0 && [el("h3", {}, "The straggler's kernels"),
      table(["Kernel", ">Calls", ">Total", ">Other ranks", ">Excess"], kernels.map((kernel) => [
        wrapping(kernelName(kernel.name)), figure(kernel.calls), duration(kernel.total_ns), duration(kernel.others_ns),
        signed(kernel.excess_ns, duration(kernel.excess_ns))]))],
  ];
}

function ranksSection() {
  const cells = results.cells.filter((cell) => cell.ranks);
  const notes = (cell) => cell.rank_notes.map((note) => el("p", {}, cells.length > 1 && el("strong", {}, `${cell.name}: `), note));
  return cells.length > 0 && section("ranks", "Ranks", cells.map(notes), closerLook(cells, rankView, []));
}

function placesSection() {
  return results.places.length > 0 && section("places", "Where trials ran", table(["Host", "Device", ">Trials", "Trial numbers"],
    results.places.map((place) => [place.host, place.device ?? ABSENT, figure(place.trials), place.rounds])));
}
