#include "core/trial/figures/outputs.hpp"

#include <fcntl.h>
#include <boost/crc.hpp>
#include <numeric>

#include "core/trial/figures/numbers.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_lines_asked_for = 20'000;
constexpr std::size_t most_lines_unasked = 1'000;
constexpr std::size_t most_numbers_in_a_line = 64;
constexpr std::size_t output_block_bytes = 65536;

bool is_asked_for(const Recipe& recipe, const std::string& name) {
  return std::ranges::count(recipe.judging.same, name, &SameResult::name) > 0;
}

std::uint32_t hash_of(std::string_view bytes, std::uint32_t earlier = 0) {
  boost::crc_32_type hash(earlier);
  hash.process_bytes(bytes.data(), bytes.size());
  return hash.checksum();
}

// Times and rates are left out, since a faster setting is meant to change them. So is padding, which goes with them.
OutputLine line_of_text(std::string_view text, std::int64_t place) {
  // Digits within a name or a checksum, and whole numbers too long for a double, count as words.
  static const Regex number(R"((?<![\w.])-?(?:\d{1,15}\.\d+|\d{1,15})(?:[eE][-+]?\d+)?(?![\d.]*[\d_]))");
  OutputLine line{place};
  auto words = number.replace(text, [&](const Regex::Match& match) {
    const auto digits = match.groups[0].value_or("");
    const auto after = text.substr(match.end);
    if (unit_of_number(text.substr(0, match.begin), after) != PrintedUnit::unknown) return std::string("#");
    if (!after.empty() && is_letter(after.front())) return std::string(digits);
    const double value = parse_number(digits).value_or(0);
    (line.numbers.size() < most_numbers_in_a_line ? line.numbers.emplace_back() : line.numbers.back()) += value;
    return std::string("#");
  });
  std::erase_if(words, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  line.words = hash_of(words);
  return line;
}

void read_text_output(const Recipe& recipe, const std::string& name, int fd, std::uint64_t size, Findings& findings) {
  const auto start = read_before(fd, std::min<std::uint64_t>(size, output_block_bytes), output_block_bytes, name);
  const bool is_binary = has_text(start, std::string_view("\0", 1));
  OutputBuilder output(recipe, name, is_binary ? OutputUnit::block : OutputUnit::line);
  std::int64_t place = 0;
  for (std::uint64_t offset = 0; offset < size;) {
    std::string block(std::min<std::uint64_t>(output_block_bytes, size - offset), '\0');
    read_at(fd, block.data(), block.size(), offset, name);
    // The rest of a line waits for the next block, and one that fills a block is cut between words.
    auto cut = block.rfind('\n');
    if (cut == std::string::npos) cut = block.find_last_of(" ,");
    if (!is_binary && offset + block.size() < size && cut != std::string::npos) block.resize(cut + 1);
    offset += block.size();
    if (is_binary) output.add({++place, hash_of(block)});
    for (std::string_view rest = is_binary ? std::string_view() : block; !rest.empty();) {
      const auto end = std::min(rest.find('\n'), rest.size());
      output.add(line_of_text(rest.substr(0, end), place + 1));
      place += end < rest.size() ? 1 : 0;
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
  if (size == 0) output.add({1});
  std::move(output).finish(findings);
}

}  // namespace

OutputBuilder::OutputBuilder(const Recipe& recipe, const std::string& name, OutputUnit unit)
    : output_{name, unit}, most_lines_(is_asked_for(recipe, name) ? most_lines_asked_for : most_lines_unasked) {}

void OutputBuilder::add(OutputLine line) {
  ++count_;
  if (output_.lines.size() < most_lines_) return output_.lines.push_back(std::move(line));
  auto& rest = output_.lines.back();
  output_.is_folded = true;
  rest.words = hash_of(std::to_string(line.words), rest.words);
  rest.numbers.resize(std::max<std::size_t>(1, rest.numbers.size()));
  rest.numbers.back() = std::accumulate(line.numbers.begin(), line.numbers.end(), rest.numbers.back());
}

void OutputBuilder::finish(Findings& findings) && {
  if (!output_.lines.empty()) findings.outputs.push_back(std::move(output_));
}

bool is_compared_by_value(const Recipe& recipe, const DeclaredMetric& metric) {
  return is_asked_for(recipe, metric.name) ||
         (contains(split(lower(metric.name), "_"), loss_metric) && metric.better == Direction::neither);
}

void read_text_outputs(const Recipe& recipe, const Logs& logs, const std::string& folder, Findings& findings) {
  for (const auto& same : recipe.judging.same) {
    if (same.name == "stdout") read_text_output(recipe, same.name, logs.stdout_fd, logs.stdout_size(), findings);
    if (!same.name.starts_with(SameResult::file_prefix)) continue;
    const auto path = path_join(folder, same.name.substr(SameResult::file_prefix.size()));
    if (is_regular_file(path))
      read_text_output(recipe, same.name, open_file(path, O_RDONLY).get(), file_size(path), findings);
  }
}

}  // namespace aorta
