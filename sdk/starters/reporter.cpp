// A reporter that lists each cell's passes, its objective and how it compares with its baseline. Put your format in
// its place; see <aorta/reporter.h>, and share/aorta/schemas/matrix.schema.json for the document's keys.
#include <aorta/plugin.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

namespace sdk = aorta::sdk;
using nlohmann::json;

static void write_report(const sdk::Call& call, const sdk::Report& report) {
  // The outline leaves out what grows large, such as kernels; report.results() has it all.
  const auto results = json::parse(report.outline());
  const auto& objective = results.at("headline_metric");
  std::ostringstream out;
  out << call.text("title") << "\n";
  for (const auto& cell : results.at("cells")) {
    out << cell.at("name").get<std::string>() << ": " << cell.at("passed_count") << " of " << cell.at("trials")
        << " passed";
    // What was not measured is null or absent, never zero.
    if (objective.is_string() && cell.at("typical").contains(objective.get<std::string>())) {
      const auto metric = objective.get<std::string>();
      out << ", " << metric << " " << cell.at("typical").at(metric).at("value");
    }
    for (const auto& conclusion : results.at("conclusions")) {
      if (conclusion.at("cell") == cell.at("name")) out << "\n  " << conclusion.at("text").get<std::string>();
    }
    out << "\n";
  }
  report.write("starter.txt", out.str());
}

static sdk::Plugin describe() {
  sdk::Plugin plugin;
  plugin.name = "starter";
  plugin.version = "0.1.0";
  plugin.summary = "Each cell's result, as starter.txt";
  plugin.options = {{"title", AORTA_OPTION_TEXT, "The first line of the file", "Results"}};
  plugin.report = write_report;
  return plugin;
}

AORTA_DEFINE_PLUGIN(describe)
