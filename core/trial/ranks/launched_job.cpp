#include "core/trial/ranks/launched_job.hpp"

#include <unistd.h>

#include "core/measure/ranks.hpp"
#include "core/trial/ranks/launchers.hpp"
#include "support/install.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_rank_notes = 20;

// torchrun runs this with the interpreter that it would have run the user's script with.
constexpr std::string_view interpreter_finder =
    "import os, sys\nos.execv(sys.argv[1], sys.argv[1:] + [sys.executable])\n";

// Launchers frame their complaints with lines of dashes. Those in Python give the cause after a traceback or usage.
std::string complaint_in(const std::string& log) {
  constexpr std::size_t most_bytes = 65536;
  const auto text = try_read_file(log, most_bytes).value_or("");
  Strings lines;
  for (const auto& line : split(text, "\r\n")) {
    if (std::ranges::any_of(line, is_letter)) lines.emplace_back(trim(line));
  }
  if (has_text(text, "Traceback (most recent call last)") || text.starts_with("usage: ")) lines = {lines.back()};
  lines.resize(std::min<std::size_t>(lines.size(), 2));
  return lines.empty() ? "" : ": " + abbreviate(printable(join(lines, " ")), 300);
}

}  // namespace

LaunchedJob::~LaunchedJob() {
  try {
    if (!folder_.path.empty() && is_real_folder(paths_.logs_folder)) remove_tree(folder_.path);
  } catch (const Error&) {
    return;  // a rank that outlived its launcher is still writing there
  }
}

WrappedCommand LaunchedJob::begin_pass(std::uint32_t pass) {
  const auto bare = context().placed(cell_.command);
  if (!folder_.path.empty()) remove_tree(folder_.path);
  // A new name each time, so that no host's cache of a network file system holds an older answer.
  folder_.path = text_of("{}/.launch-{}-{}", paths_.logs_folder, trial_.started_at_us, pass);
  make_folders(folder_.reports());
  auto form = launch_form(cell_.launcher, bare.argv);
  write_file(folder_.instructions(),
             to_json(RankInstructions{launcher_kind(cell_.launcher), form.command, bare.env, rank_choice_text(choice_),
                                      paths_.cell_folder, paths_.index, pass, context().collectors.describe()},
                     JsonStyle::bytes));
  if (form.takes_script) write_file(form.launcher.emplace_back(folder_.path + "/start_rank.py"), interpreter_finder);
  form.launcher.insert(form.launcher.end(), {own_executable(), "__rank", folder_.path});
  return {std::move(form.launcher), bare.env};
}

std::optional<std::string> LaunchedJob::first_problem() const {
  for (const auto& name : list_folder(folder_.problems())) {
    const auto problem = try_read_json_file<RankProblem>(path_join(folder_.problems(), name));
    if (problem && problem->ends_sweep) fail("{}", problem->message);
    if (problem) return problem->message;
  }
  return std::nullopt;
}

void LaunchedJob::take_report(std::int64_t rank, const RankReport& report) {
  size_ = std::max({size_, rank + 1, std::min(report.size.value_or(0), max_ranks)});
  auto& seen = ranks_[rank];
  seen.host = report.host;
  if (report.profiled) ++seen.passes_profiled;
  trial_.profiled |= report.wrapped;
  for (const auto& note : report.notes) {
    if (trial_.notes.size() < most_rank_notes) append_unique(trial_.notes, note);
  }
}

std::optional<std::string> LaunchedJob::end_pass(const Ending& ending, std::uint32_t pass,
                                                 const std::string& stderr_log) {
  if (auto problem = first_problem()) return problem;
  ++passes_;
  bool any_reported = false;
  for (const auto& name : list_folder(folder_.reports())) {
    const auto rank = parse_integer(name);
    if (!rank || *rank < 0 || *rank >= max_ranks) continue;
    const auto report = try_read_json_file<RankReport>(folder_.report(*rank));
    if (!report) continue;  // the rank was killed while it wrote
    take_report(*rank, *report);
    any_reported = true;
  }
  context().session.use_ranks(profiled_ranks());
  if (any_reported) return WayToRun::end_pass(ending, pass, stderr_log);
  return text_of("the launcher `{}` {} before any rank started (see {}){}", shell_words(cell_.launcher),
                 ending.describe(), base_name(stderr_log), complaint_in(stderr_log));
}

std::vector<ProfiledRank> LaunchedJob::profiled_ranks() const {
  std::vector<ProfiledRank> profiled;
  for (const auto& [rank, seen] : ranks_) {
    if (seen.passes_profiled == passes_) profiled.push_back({rank, seen.host});
  }
  return profiled;
}

void LaunchedJob::conclude() {
  std::vector<std::int64_t> profiled;
  std::vector<std::int64_t> missing;
  for (std::int64_t rank = 0; rank < size_; ++rank) {
    const auto seen = ranks_.find(rank);
    if (seen != ranks_.end()) ::rmdir(path_join(paths_.logs_folder, rank_folder_name(rank)).c_str());  // only if unused
    if (choice_.includes(rank))
      (seen != ranks_.end() && seen->second.passes_profiled == passes_ ? profiled : missing).push_back(rank);
  }
  trial_.ranks = {size_, profiled, missing};
  if (!missing.empty()) {
    trial_.notes.push_back(text_of("{} of {} never started or could not be profiled, so the trial gives no GPU figures",
                                   name_ranks(missing), size_));
  }
  if (std::ranges::any_of(choice_.spans, [&](const auto& span) { return span.second >= size_; })) {
    trial_.asides.push_back(text_of("'ranks' asks for {}, but the job has only {}", rank_choice_text(choice_),
                                    count_of(static_cast<std::size_t>(size_), "rank")));
  }
}

}  // namespace aorta
