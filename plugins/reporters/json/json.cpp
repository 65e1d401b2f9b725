#include <aorta/plugin.hpp>

#include "plugins/shared/results.hpp"

namespace aorta {
namespace {

void report(const sdk::Call& /*call*/, const sdk::Report& output) {
  const auto next_piece = text_of_results(output);
  for (std::string_view piece; !(piece = next_piece()).empty();) output.write("matrix.json", piece);
  output.write("matrix.json", "\n");
}

sdk::Plugin describe() {
  return {.name = "json",
          .version = AORTA_VERSION,
          .summary = "matrix.json: all results, with ROCm/aorta's keys",
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
