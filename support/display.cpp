#include "support/display.hpp"

#include <cmath>

#include <tuple>
#include "support/format.hpp"
#include "support/text.hpp"

namespace aorta {
namespace {

// What rounds to zero has no sign.
std::string percent_points(double fraction, bool with_plus, int decimals = 1) {
  auto text = text_of("{:.{}f}", 100 * fraction, decimals);
  if (text.find_first_not_of("-0.") == std::string::npos) return text.substr(text.find('0'));
  return with_plus && fraction > 0 ? "+" + text : text;
}

bool is_figure(std::optional<double> value) { return value && std::isfinite(*value); }

std::string four_digits(double value) {
  return with_thousands(value, std::max(0, 3 - static_cast<int>(std::floor(std::log10(std::abs(value))))));
}

}  // namespace

std::string with_thousands(double value, int decimals) {
  auto text = text_of("{:.{}f}", value, decimals);
  const std::size_t first_digit = text.starts_with('-') ? 1 : 0;
  for (auto at = std::min(text.find('.'), text.size()); at > first_digit + 3;) text.insert(at -= 3, 1, ',');
  return text;
}

std::string significant(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size < 1e-3 || size >= 1e15) return text_of("{:.3e}", value);
  return std::floor(size) == size ? with_thousands(value, 0) : four_digits(value);
}

std::string figure_text(std::optional<double> value) { return is_figure(value) ? significant(*value) : no_figure; }

std::string duration_text(std::optional<double> nanoseconds) {
  if (!is_figure(nanoseconds)) return no_figure;
  const double value = *nanoseconds;
  const double size = std::abs(value);
  if (size < 1e3) return text_of("{:.0f} ns", value);
  if (size < 1e6) return four_digits(value / 1e3) + " us";
  return size < 1e9 ? four_digits(value / 1e6) + " ms" : four_digits(value / 1e9) + " s";
}

std::string duration_text(double nanoseconds, double deviation_ns) {
  const auto [scale, unit] =
      nanoseconds < 1e6 ? std::pair(1e3, "us") : (nanoseconds < 1e9 ? std::pair(1e6, "ms") : std::pair(1e9, "s"));
  const auto decimals_for = [scale = scale](double ns, int digits) {
    return digits - 1 - static_cast<int>(std::floor(std::log10(std::max(ns, 1.0) / scale)));
  };
  const int decimals = std::max(0, std::min(decimals_for(nanoseconds, 4), decimals_for(deviation_ns, 2)));
  return text_of("{} +/- {} {}", with_thousands(nanoseconds / scale, decimals),
                 with_thousands(deviation_ns / scale, decimals), unit);
}

std::string signed_duration_text(std::optional<double> nanoseconds) {
  if (!is_figure(nanoseconds)) return no_figure;
  if (std::abs(*nanoseconds) < 0.5) return "0";
  return (*nanoseconds > 0 ? "+" : "") + duration_text(nanoseconds);
}

std::string bytes_text(double bytes) {
  for (const auto& [size, unit] : {std::pair{1e9, " GB"}, {1e6, " MB"}, {1e3, " kB"}}) {
    if (bytes >= size) return significant(bytes / size) + unit;
  }
  return significant(bytes) + " B";
}

std::string count_text(std::optional<double> count) {
  return is_figure(count) ? with_thousands(*count, std::floor(*count) == *count ? 0 : 1) : no_figure;
}

std::string share_text(std::optional<double> fraction) {
  return is_figure(fraction) ? percent_points(*fraction, false) + "%" : no_figure;
}

int interval_decimals(double low, double high) {
  if (std::abs(high - low) >= 0.1) return 0;
  const auto look_alike = [&](double scale) { return std::round(low * scale) == std::round(high * scale); };
  return look_alike(1e3) && !look_alike(1e4) ? 2 : 1;
}

std::string change_text(std::optional<double> ratio, std::optional<double> low, std::optional<double> high) {
  if (!ratio) return no_figure;
  const int decimals = interval_decimals(low.value_or(0), high.value_or(0));
  const auto percent = [&](double value) { return percent_points(value - 1, true, decimals); };
  return percent(*ratio) + "%" + (low && high ? text_of(" ({} to {})", percent(*low), percent(*high)) : "");
}

}  // namespace aorta
