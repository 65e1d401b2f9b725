#include "core/report/digest.hpp"

#include "core/report/words/cautions.hpp"
#include "support/averages.hpp"
#include "support/digest.hpp"

namespace aorta {
namespace {

// Hosts of one kind are one hardware, whatever their names and drivers.
std::string hardware_of(const Value& snapshot) {
  Strings parts;
  for (const auto& gpu : snapshot["gpus"].items())
    append_unique(parts, gpu["name"].text().empty() ? gpu["architecture"].text() : gpu["name"].text());
  if (const auto& cpu = snapshot["host"]["cpu"]; cpu.is_text()) parts.push_back(cpu.text());
  return join(parts, " with ");
}

}  // namespace

RunDigest digest_of(const Run& run, const Judgement& judgement) {
  constexpr std::size_t kernels_kept = 12;
  const auto& manifest = run.manifest;
  RunDigest digest{.format = run_format_version,
                   .id = manifest.id,
                   .time = manifest.run_timestamp,
                   .labels = run.recipe.labels,
                   .ticket = manifest.recipe["ticket"].text(),
                   .hardware = hardware_of(run.environment),
                   .metrics = run.metrics};
  // The manifest's form is fit for a folder's name.
  if (digest.time.size() == 19)
    digest.time = digest.time.substr(0, 11) + replace_all(digest.time.substr(11), "-", ":") + "Z";
  if (const auto& checkouts = or_none(manifest.code).checkouts;
      !checkouts.empty() && !checkouts.front().commit.empty()) {
    digest.commit = checkouts.front().commit;
    digest.has_uncommitted_changes = !checkouts.front().modified.empty();
  }
  for (const auto& caution : run.cautions) digest.cautions.push_back({caution.kind(), describe_caution(caution, run)});
  if (judgement.objective) digest.objective = run.metrics[*judgement.objective].name;
  for (std::size_t at = 0; at < run.cells.size(); ++at) {
    const auto& cell = run.cells[at];
    const auto& judged = judgement.cells[at];
    auto& own = digest.cells.emplace_back(
        CellDigest{cell.cell.name, cell.trials.size(), cell.count(TrialVerdict::pass), {}, {}, cell.stack});
    for (const auto& [name, centre] : judged.typical) {
      if (name == digest.objective || !run.metrics[run.find_metric(name).value_or(0)].is_detail())
        own.typical.push_back({name, centre.value});
    }
    for (const auto& [kernel, mean] : first_of(judged.kernels, cell.lacks_records() ? 0 : kernels_kept))
      own.chief_kernels.push_back({run.kernels[kernel], mean.total_ns / 1e6});
    std::vector<double> steps;
    for (const auto& trial : cell.trials) {
      if (trial.printed_steps && trial.is_sample()) steps.push_back(*trial.printed_steps);
    }
    if (!steps.empty()) own.steps = median_of(steps);
    for (const auto& trial : cell.trials)
      digest.started_at_us =
          digest.started_at_us > 0 ? std::min(digest.started_at_us, trial.started_at_us) : trial.started_at_us;
  }
  if (digest.id.empty()) digest.id = sha256(text_of("{} {}", digest.time, digest.started_at_us)).substr(0, 16);
  return digest;
}

}  // namespace aorta
