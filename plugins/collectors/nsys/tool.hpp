#pragma once

#include <aorta/collector.hpp>

namespace aorta::nsys {

std::optional<std::string> find_nsys(const sdk::Call& call);

bool is_report(const std::string& path);
// Makes `database` from a .nsys-rep. Throws Invalid, with the command to run, if that cannot be done here.
void export_report(const sdk::Call& call, const std::string& report, const std::string& database);
// Makes a .nsys-rep from the raw file that nsys leaves when its importer fails. Throws Invalid if that fails again.
std::string import_stream(const sdk::Call& call, const std::string& stream);

}  // namespace aorta::nsys
