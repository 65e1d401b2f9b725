#pragma once

#include <string>
#include <string_view>

// Kernels' names can be thousands of characters of C++. These make them fit to read.
namespace aorta {

// Drops what says least first: return type, parameters, namespaces, then all but the telling template arguments.
std::string short_kernel_name(std::string_view name, std::size_t limit);
// With its namespaces, and without its return type, template arguments and parameters.
std::string own_kernel_name(std::string_view name);

}  // namespace aorta
