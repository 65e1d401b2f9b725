#pragma once

#include <optional>

#include "support/text.hpp"

namespace aorta {

// python, python3.12, /opt/venv/bin/python3
bool is_python(const std::string& program);

// The Python that a script's #! line names, if it does.
std::optional<std::string> python_of_script(const std::string& path);

// The path of the first Python that the command names, or that runs a program which it names. The interpreter of a
// virtual environment is a link, and is not followed.
std::optional<std::string> python_of_command(const Strings& argv, std::string_view search_path);

}  // namespace aorta
