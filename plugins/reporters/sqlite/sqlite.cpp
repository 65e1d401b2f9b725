#include <aorta/plugin.hpp>

#include "plugins/shared/database.hpp"
#include "plugins/shared/tidy_tables.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/input_file.hpp"

namespace aorta {
namespace {

void report(const sdk::Call& /*call*/, const sdk::Report& output) {
  // On disk, since it can be larger than memory.
  const ScratchFolder scratch;
  const auto path = path_join(scratch.path(), "results.sqlite");
  auto database = Database::create(path);
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1; BEGIN");
  std::vector<Statement> inserts;
  for (const auto& table : tidy_tables()) {
    database.execute(text_of("CREATE TABLE {} ({})", table.name, join(table.columns, ", ")).c_str());
    inserts.emplace_back(
        database, text_of("INSERT INTO {} VALUES ({})", table.name, join(Strings(table.columns.size(), "?"), ", ")));
  }
  visit_tidy_rows(output, [&](std::size_t table, const Value::Array& row) {
    inserts[table].bind(row);
    inserts[table].next_row();
  });
  database.execute("COMMIT");
  InputFile file(path);
  for (std::string piece; !(piece = file.read(1U << 20U)).empty();) output.write("results.sqlite", piece);
}

sdk::Plugin describe() {
  return {.name = "sqlite",
          .version = AORTA_VERSION,
          .summary = "results.sqlite: the tidy tables, for SQL",
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
