#include <aorta/plugin.hpp>

#include "plugins/reporters/html/page_data.hpp"
#include "plugins/shared/results.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

constexpr std::string_view page =
#include "page.inc"
    ;
constexpr std::string_view data_slot = "__RESULTS__";

void report(const sdk::Call& /*call*/, const sdk::Report& output) {
  const auto results = read_outline(output);
  const auto* file = results.kind == RunKind::history ? "history.html" : "report.html";
  const auto slot = page.find(data_slot);
  output.write(file, page.substr(0, slot));
  // With no '<' in it, no text can close the script element.
  JsonWriter writer(JsonStyle::compact,
                    [&](std::string_view text) { output.write(file, replace_all(text, "<", "\\u003c")); });
  write_page_data(output, results, writer);
  writer.finish();
  output.write(file, page.substr(slot + data_slot.size()));
}

sdk::Plugin describe() {
  return {.name = "html",
          .version = AORTA_VERSION,
          .summary = "report.html: one page with plots, which works offline",
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
