#pragma once

#include <optional>

#include "support/named.hpp"
#include "support/text.hpp"

namespace aorta {

// A change to the inherited environment. No value means that the variable is removed.
using Variable = Named<std::optional<std::string>>;
using Variables = std::vector<Variable>;

const Variable* find_variable(const Variables& variables, std::string_view name);
void set_variable(Variables& variables, Variable variable);
// With `changes` applied to our own environment.
std::optional<std::string> effective_value(const Variables& changes, const std::string& name);
// The PATH in which a command with these variables is looked up.
std::string search_path(const Variables& changes);
// "A=1 B=2", sorted by name.
std::string describe_variables(Variables variables);
// What a user would type into a POSIX shell to run `argv` with these variables.
std::string typed_command(const Variables& changes, const Strings& argv);

}  // namespace aorta
