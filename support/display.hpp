#pragma once

#include <optional>
#include <string>
#include <string_view>

// How figures look wherever people read them.
namespace aorta {

// What a table shows for a figure that is absent.
inline constexpr const char* no_figure = "\xE2\x80\x94";

// "1,234.500"
std::string with_thousands(double value, int decimals);
// Four significant digits, and no exponent for everyday sizes.
std::string significant(double value);
// Each of these gives no_figure for nothing, and for NaN.
std::string figure_text(std::optional<double> value);
// "12.3 us"
std::string duration_text(std::optional<double> nanoseconds);
// "18.6 +/- 1.9 ms": with no more digits than the deviation allows.
std::string duration_text(double nanoseconds, double deviation_ns);
std::string signed_duration_text(std::optional<double> nanoseconds);
// "201.3 MB"
std::string bytes_text(double bytes);
std::string count_text(std::optional<double> count);
std::string share_text(std::optional<double> fraction);
// For an interval of ratios in percent: 1, or 2 if only that tells its ends apart.
int interval_decimals(double low, double high);
// "+6.1% (+4.9 to +7.3)"
std::string change_text(std::optional<double> ratio, std::optional<double> low, std::optional<double> high);

}  // namespace aorta
