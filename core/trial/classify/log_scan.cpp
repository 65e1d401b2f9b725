#include "core/trial/classify/log_scan.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <ctime>

#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

constexpr std::uint64_t block_bytes = 1U << 20U;
// Text kept before a block, for look-behind and for quoting the line.
constexpr std::uint64_t context_bytes = 4096;
// A search starts matches in one slice at a time, so that its time can be checked in between.
constexpr std::size_t slice_bytes = 16384;
// A search may take this long, plus a second for every 5 MB.
constexpr double base_seconds = 2;

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

class LogScanner {
 public:
  LogScanner(const Logs& logs, const std::vector<Regex>& chatter)
      : logs_(logs),
        chatter_(chatter),
        stderr_start_(logs.stdout_size() + 1),
        size_(stderr_start_ + logs.stderr_size()) {}

  void scan(std::vector<LogSearch>& searches) {
    std::vector<Progress> progress(searches.size());
    const int interrupts_allowed = std::max(1, interrupt_count());
    for (std::uint64_t start = 0; start < size_; start += block_bytes) {
      if (std::ranges::all_of(progress, &Progress::done)) return;
      if (interrupt_count() > interrupts_allowed) throw Interrupted{};
      load(start);
      for (std::size_t index = 0; index < searches.size(); ++index) {
        try {
          search_block(searches[index], progress[index], std::min(size_, start + block_bytes));
        } catch (const RegexTooCostly& error) {
          searches[index].problem = error.what();
          progress[index].done = true;
        }
      }
    }
  }

 private:
  struct Progress {
    std::uint64_t next = 0;
    double seconds = 0;
    bool done = false;
  };

  void load(std::uint64_t start) {
    const auto first = start - std::min(start, context_bytes);
    lines_before_ = line_number(first) - 1;
    origin_ = first;
    const auto end = std::min(size_, start + block_bytes + longest_log_match);
    text_.assign(end - first, '\n');
    if (first + 1 < stderr_start_)
      read_at(logs_.stdout_fd, text_.data(), std::min(end, stderr_start_ - 1) - first, first, "stdout");
    const auto from = std::max(first, stderr_start_);
    if (from < end) read_at(logs_.stderr_fd, &text_[from - first], end - from, from - stderr_start_, "stderr");
  }

  // Within its own stream. `offset` must be in the loaded text.
  std::uint64_t line_number(std::uint64_t offset) const {
    const bool stream_starts_here = origin_ < stderr_start_ && offset >= stderr_start_;
    const char* first = text_.data() + (stream_starts_here ? stderr_start_ - origin_ : 0);
    const auto count = count_lines({first, text_.data() + (offset - origin_)});
    return (stream_starts_here ? 0 : lines_before_) + count + 1;
  }

  std::string_view line_around(std::size_t at, std::size_t reach) const {
    const auto first = at - std::min(at, reach);
    const auto window = std::string_view(text_).substr(first, at - first + 2 * reach);
    const auto begin = at > first ? window.find_last_of("\r\n", at - first - 1) + 1 : 0;
    return window.substr(begin, window.find_first_of("\r\n", at - first) - begin);
  }

  bool is_chatter(std::size_t at) const {
    return origin_ + at >= stderr_start_ && std::ranges::any_of(chatter_, [&](const Regex& regex) {
             return regex.found_in(line_around(at, context_bytes));
           });
  }

  void search_block(LogSearch& search, Progress& progress, std::uint64_t block_end) {
    for (double clock = monotonic_seconds(); !progress.done && progress.next < block_end;) {
      const auto first = progress.next - origin_;
      const auto limit = std::min(block_end - origin_, first + slice_bytes);
      const auto visible = std::min(text_.size(), limit + longest_log_match);
      const auto match = search.regex->search({text_.data(), visible}, {first, limit - 1, origin_ + visible < size_});
      progress.next = origin_ + (match ? std::max(match->end, match->begin + 1) : limit);

      const double now = monotonic_seconds();
      progress.seconds += now - std::exchange(clock, now);
      const double allowed = base_seconds + static_cast<double>(progress.next) / 5e6;
      // Time spent suspended, or waiting for a busy machine, is not the pattern's fault.
      if (progress.seconds > allowed && processor_seconds() - processor_start_ > allowed) {
        throw RegexTooCostly(
            text_of("the regular expression '{}' is too slow for this log; start it with literal text, "
                    "and avoid nested repeats",
                    abbreviate(search.regex->pattern(), 200)));
      }
      if (!match || is_chatter(match->begin)) continue;
      progress.done = !search.on_match(*match, [&] {
        const auto offset = origin_ + match->begin;
        return LogLine{(offset < stderr_start_ ? "stdout" : "stderr") + logs_.suffix, line_number(offset),
                       std::string(line_around(match->begin, 150))};
      });
    }
  }

  const Logs& logs_;
  const std::vector<Regex>& chatter_;
  std::uint64_t stderr_start_;
  std::uint64_t size_;
  std::string text_;
  std::uint64_t origin_ = 0;  // where text_ starts
  std::uint64_t lines_before_ = 0;
  double processor_start_ = processor_seconds();
};

// Open MPI and torchrun close a failed job's log with a notice that hides the rank's own last words. Removes it, and
// returns the part that says how the rank ended.
std::string take_launchers_notice(Strings& lines) {
  const auto is_elastic = [](const std::string& line) {
    return has_text(line, "torch/distributed/elastic/multiprocessing/api.py:");
  };
  const auto failure = std::ranges::find_if(
      lines, [&](const std::string& line) { return is_elastic(line) && has_text(line, "failed (exitcode"); });
  if (failure != lines.end()) {
    auto notice = failure->substr(failure->find("failed (exitcode"));
    lines.erase(failure, lines.end());
    std::erase_if(lines, is_elastic);
    return notice;
  }
  const std::string frame(74, '-');
  std::string notice;
  while (!lines.empty() && lines.back() == frame) {
    lines.pop_back();
    const auto opening = std::find(lines.rbegin(), lines.rend(), frame);
    if (opening == lines.rend()) break;
    if (notice.empty()) notice = join(Strings(opening.base(), lines.end()), " ");
    lines.erase(std::prev(opening.base()), lines.end());
  }
  return notice;
}

}  // namespace

std::uint64_t Logs::stdout_size() const { return std::min(open_file_size(stdout_fd), ends.stdout_bytes); }
std::uint64_t Logs::stderr_size() const { return std::min(open_file_size(stderr_fd), ends.stderr_bytes); }

Logs whole_lines_of(Logs logs) {
  const auto end_of = [](int fd, std::uint64_t size) {
    const auto tail = read_before(fd, size, longest_log_match, "a log");
    const auto last = tail.find_last_of("\r\n");
    if (last != std::string::npos && tail[last] == '\r') return size;
    return size - (tail.size() - (last + 1));
  };
  logs.ends = {end_of(logs.stdout_fd, logs.stdout_size()), end_of(logs.stderr_fd, logs.stderr_size())};
  return logs;
}

UniqueFd create_log(const std::string& path) {
  constexpr int flags = O_RDWR | O_CREAT | O_EXCL | O_APPEND;
  if (UniqueFd log(::open(path.c_str(), flags | O_CLOEXEC, 0666)); log.is_open()) return log;
  ::unlink(path.c_str());
  return open_file(path, flags);
}

std::string last_error_line(const Logs& logs, const std::vector<Regex>& chatter) {
  auto lines = split(read_before(logs.stderr_fd, logs.stderr_size(), longest_log_match, "stderr"), "\r\n");
  const auto says_nothing = [&](const std::string& line) {
    return std::ranges::any_of(chatter, [&](const Regex& regex) { return regex.found_in(line); });
  };
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  const auto notice = take_launchers_notice(lines);
  while (!lines.empty() && says_nothing(lines.back())) lines.pop_back();
  if (lines.empty()) lines.push_back(notice);
  return abbreviate(printable(trim(lines.back())), 200);
}

bool is_in_logs(const Regex& regex, const Logs& logs, const std::vector<Regex>& chatter) {
  std::optional<LogLine> line;
  std::vector searches{search_for_first(regex, line)};
  scan_logs(logs, searches, chatter);
  return line.has_value();
}

LogSearch search_for_first(const Regex& regex, std::optional<LogLine>& line) {
  return {&regex, [&line](const Regex::Match&, const LogSearch::Locate& locate) {
            line = locate();
            return false;
          }};
}

void scan_logs(const Logs& logs, std::vector<LogSearch>& searches, const std::vector<Regex>& chatter) {
  if (!searches.empty()) LogScanner(logs, chatter).scan(searches);
}

}  // namespace aorta
