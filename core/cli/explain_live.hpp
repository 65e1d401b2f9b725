#pragma once

#include "core/cli/command.hpp"
#include "core/store/run.hpp"

namespace aorta {

// `aorta explain -- COMMAND`, with or without --try: a sweep of that command, whose answer is an explanation.
int explain_command_line(const Arguments& given);

// Prints the document in the form that --format asks for.
void print_explanation(Value document, const Strings& warnings, const Arguments& arguments);

// Of a stored cell, from its raw files if they were kept. Null if it has nothing to explain.
Value explain_cell(const Run& run, std::size_t cell, const Arguments& arguments);

}  // namespace aorta
