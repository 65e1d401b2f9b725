#include "plugins/reporters/markdown/pages.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta::markdown {
namespace {

constexpr std::size_t most_ranks_listed = 32;

std::string rank_table(const CellResult& cell) {
  Table table({"Rank", "Host", "Calls", "GPU time", "Compute", "Collective", "Collective share"});
  for (const auto& rank : cell.chief_ranks(most_ranks_listed)) {
    table.add({std::to_string(rank.rank), rank.host.value_or(no_figure), count_text(rank.calls),
               duration_text(rank.total_ns), duration_text(rank.compute_ns), duration_text(rank.collective_ns),
               share_text(rank.collective_share)});
  }
  if (table.empty()) return "";
  const bool is_cut = or_none(cell.ranks).size() > most_ranks_listed;
  return "\n" + table.to_markdown() +
         (is_cut ? text_of("\nThese are the {} with the most compute time. matrix.json has all.\n", most_ranks_listed)
                 : "");
}

std::string straggler_table(const CellResult& cell) {
  Table table({"The straggler's kernels", "Calls", "Total", "Other ranks", "Excess"});
  for (const auto& kernel : or_none(cell.rank_balance).straggler_kernels) {
    table.add({short_kernel_name(kernel.name, 90), count_text(kernel.calls), duration_text(kernel.total_ns),
               duration_text(kernel.others_ns), signed_duration_text(kernel.excess_ns)});
  }
  return table.empty() ? "" : "\n" + table.to_markdown();
}

std::string notes_on_ranks(const CellResult& cell) { return markdown_text(join(cell.rank_notes, " ")); }

}  // namespace

std::string spread_section(const Results& results) {
  std::string ranks;
  for (const auto& cell : results.cells) {
    if (!cell.rank_notes.empty()) ranks += text_of("- **{}**: {}\n", markdown_text(cell.name), notes_on_ranks(cell));
  }
  Table places({"Host", "Device", "Trials", "Trial numbers"});
  for (const auto& place : results.places)
    places.add({place.host, place.device.value_or(no_figure), count_text(place.trials), place.rounds});
  return (ranks.empty() ? "" : "\n## Ranks\n\n" + ranks) +
         (places.empty() ? "" : "\n## Where trials ran\n\n" + places.to_markdown());
}

std::string ranks_section(const Results& results) {
  std::string text;
  for (const auto& cell : results.cells) {
    if (!cell.ranks) continue;
    text += text_of("\n### {}\n\n{}\n{}{}", markdown_text(cell.name), notes_on_ranks(cell), rank_table(cell),
                    straggler_table(cell));
  }
  if (text.empty()) return "";
  return "\n## Ranks (per trial)\n\nCompute is GPU time outside collective kernels. Imbalance is how far the slowest "
         "rank's compute is above the mean.\n" +
         text;
}

}  // namespace aorta::markdown
