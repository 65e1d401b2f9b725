#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Reading the numbers that programs print.
namespace aorta {

// As C, Python, Go and Java print NaN, infinity, and what overflows to it.
bool spells_no_finite_number(std::string_view text);

// "1,050" and "12,345.6", but not "0,050" or "12,5".
bool has_thousands_commas(std::string_view text);

// One figure from many, as a metric's `reduce` says. `values` must not be empty.
double reduce_values(std::span<const double> values, const std::string& how);

// What a printed number measures, going by the text around it.
enum class PrintedUnit { unknown, time, seconds_per_step, steps_per_second, other_rate };
PrintedUnit unit_of_number(std::string_view before, std::string_view after);

}  // namespace aorta
