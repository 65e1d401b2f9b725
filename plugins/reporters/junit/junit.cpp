#include <algorithm>
#include <aorta/plugin.hpp>

#include "plugins/shared/results.hpp"
#include "support/format.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

std::string xml_text(std::string_view text) {
  // XML has no way to write control characters, U+FFFE or U+FFFF.
  auto clean = replace_all(replace_all(printable(text), "\xEF\xBF\xBE", "?"), "\xEF\xBF\xBF", "?");
  for (const auto& [from, to] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    clean = replace_all(clean, from, to);
  return clean;
}

class Suite {
 public:
  explicit Suite(const char* name) : name_(name) {}

  // `problem` is "failure", "error", "skipped" or empty.
  void add(const std::string& name, double seconds, const std::string& problem, const std::string& message,
           const Strings& details) {
    ++tests_;
    failures_ += problem == "failure" ? 1 : 0;
    errors_ += problem == "error" ? 1 : 0;
    skipped_ += problem == "skipped" ? 1 : 0;
    std::string body;
    for (const auto& line : details) body += xml_text(line) + "\n";
    cases_ +=
        text_of("    <testcase classname=\"aorta.{}\" name=\"{}\" time=\"{:.3f}\">\n", name_, xml_text(name), seconds);
    if (!problem.empty()) cases_ += text_of("      <{0} message=\"{1}\">{2}</{0}>\n", problem, xml_text(message), body);
    if (problem.empty() && !body.empty()) cases_ += text_of("      <system-out>{}</system-out>\n", body);
    cases_ += "    </testcase>\n";
  }

  std::string xml() const {
    if (tests_ == 0) return "";
    return text_of(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n",
        name_, tests_, failures_, errors_, skipped_, cases_);
  }

 private:
  std::string name_;
  std::string cases_;
  int tests_ = 0, failures_ = 0, errors_ = 0, skipped_ = 0;
};

// Each test case is read alone, so it repeats those of its baseline and of the whole run.
Strings with_cautions(Strings details, const Results& results, const CellResult& cell) {
  for (const auto& caution : results.cautions) {
    if (!caution.cell || caution.cell == cell.name || caution.cell == cell.baseline)
      details.push_back("Caution: " + caution.text);
  }
  return details;
}

void add_cell(Suite& suite, const CellResult& cell, const Results& results) {
  Strings details;
  if (results.best && results.best->cell == cell.name) details.push_back(results.best->text);
  for (const auto& evidence : cell.evidence)
    details.push_back(text_of("{} ({}): {}", evidence.id, evidence.log, evidence.text));
  for (const auto& conclusion : results.conclusions) {
    if (conclusion.cell == cell.name) details.push_back(conclusion.text);
  }
  const auto missing = static_cast<std::size_t>(cell.missing_trials);
  const auto* problem =
      cell.failed_count > 0 ? "failure" : (cell.error_count > 0 || missing > 0 || cell.error ? "error" : "");
  auto message = cell.error.value_or(
      text_of("{} failed and {} errored of {} trials", cell.failed_count, cell.error_count, cell.trials));
  if (missing > 0)
    message = text_of("incomplete, with {} of {} trials run; {}", cell.trials, cell.trials + missing, message);
  suite.add(cell.name, cell.mean_wall_seconds * static_cast<double>(cell.trials), problem, message,
            with_cautions(details, results, cell));
}

void report(const sdk::Call& /*call*/, const sdk::Report& output) {
  auto results = read_outline(output);
  keep_judged_cells(results);
  Suite cells("cells");
  for (const auto& cell : results.cells) add_cell(cells, cell, results);
  Suite gates("gates");
  for (const auto& gate : results.gates) {
    const auto* problem =
        gate.status == GateStatus::tripped ? "failure" : (gate.status == GateStatus::warned ? "skipped" : "");
    const auto cell = std::ranges::find(results.cells, gate.cell, &CellResult::name);
    gates.add(text_of("{}: {}", gate.cell, gate.gate), 0, problem, gate.message,
              with_cautions({gate.message}, results, *cell));
  }
  output.write("junit.xml",
               text_of("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"aorta\">\n{}{}</testsuites>\n",
                       cells.xml(), gates.xml()));
}

sdk::Plugin describe() {
  return {.name = "junit",
          .version = AORTA_VERSION,
          .summary = "junit.xml: cells and gates as CI test cases",
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
