#include "core/host/results_file.hpp"

#include "support/fields.hpp"

namespace aorta {

ResultsFile::ResultsFile(const Results& results, const std::string& folder) : file_(open_nameless_file(folder)) {
  const auto write = [&, subject = "the results to " + folder](std::string_view text) {
    write_all(file_.get(), text, subject);
  };
  for (const auto style : {JsonStyle::indented, JsonStyle::outline}) {
    outline_offset_ = size();
    JsonWriter writer(style, write);
    write_value(writer, results);
    writer.finish();
    write(std::string(1, '\0'));
  }
}

}  // namespace aorta
