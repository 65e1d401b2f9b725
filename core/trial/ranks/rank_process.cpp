#include "core/trial/ranks/rank_process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/recipe/scaling.hpp"
#include "core/trial/collectors.hpp"
#include "core/trial/launcher/client.hpp"
#include "core/trial/ranks/job_folder.hpp"
#include "core/trial/ranks/rank_variables.hpp"
#include "support/console.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

// This host lacks the command or a profiler.
class HostUnfit : public Error {
 public:
  using Error::Error;
};

class RankProcess {
 public:
  RankProcess(JobFolder folder, RankInstructions job)
      : folder_(std::move(folder)),
        job_(std::move(job)),
        rank_(own_rank(job_.launcher_kind).value_or(Rank())),
        // Another launcher may have copied this variable from the first node to all.
        host_(job_.launcher_kind == LauncherKind::srun ? environment_value("SLURMD_NODENAME").value_or(host_name())
                                                       : host_name()),
        paths_(job_.cell_folder, job_.trial) {}

  [[noreturn]] void run(Strings argv) {
    claim_rank();
    argv.insert(argv.end(), job_.command.begin(), job_.command.end());
    WrappedCommand plain{std::move(argv), job_.env};
    const auto own_folder = path_join(paths_.logs_folder, rank_folder_name(rank_.number));
    ensure_real_folder(own_folder);
    set_variable(plain.env, {"AORTA_ARTIFACT_DIR", own_folder});
    set_variable(plain.env, {"AORTA_RANK", std::to_string(rank_.number)});
    if (const auto problem = why_not_runnable(plain.argv.front(), plain.env)) throw HostUnfit(*problem);

    const bool is_chosen = read_rank_choice(Node::from_value(job_.ranks, "ranks")).includes(rank_.number);
    auto command = is_chosen ? wrap(plain) : plain;
    write_file(folder_.report(rank_.number),
               to_json(RankReport{rank_.size, host_, profiled_, command.argv != plain.argv || command.env != plain.env,
                                  notes_}));
    become(std::move(command));
  }

  void give_up(const std::string& reason, bool ends_sweep) const {
    const auto message = text_of("rank {} on {}: {}", rank_.number, host_, reason);
    show_error(message);
    // Written elsewhere first: aorta stops the job as soon as the folder of problems exists.
    const auto name = text_of("{}-{}-{}", rank_.number, folder_name(host_), ::getpid());
    write_file(path_join(folder_.path, name), to_json(RankProblem{message, ends_sweep}));
    ensure_real_folder(folder_.problems());
    rename_path(path_join(folder_.path, name), path_join(folder_.problems(), name));
  }

 private:
  void claim_rank() {
    if (rank_.size.value_or(rank_.number + 1) > max_ranks) fail("the limit is {} ranks", max_ranks);
    const UniqueFd claim(::open(folder_.report(rank_.number).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (claim.is_open()) return;
    if (errno != EEXIST) fail_errno("write", folder_.report(rank_.number));
    if (environment_value("TORCHELASTIC_RESTART_COUNT").value_or("0") != "0")
      fail("torchrun restarted the job, which would mix two runs in one trial. Use --max-restarts 0.");
    fail("the launcher started two processes as this rank. It must give each its own, in a variable such as RANK.");
  }

  // The plugins' worker has gone by the time that this returns, so the command inherits no child.
  WrappedCommand wrap(const WrappedCommand& plain) {
    const auto& described = job_.collectors;
    Worker worker(described.timeout);
    std::optional<Collectors> collectors;
    try {
      collectors.emplace(worker, described, Collectors::Purpose::launch, notes_);
      collectors->probe({.env = plain.env, .command = plain.argv}, notes_);
    } catch (const Error& error) {
      throw HostUnfit(error.what());
    }
    Collectors::Session session(*collectors, paths_, notes_);
    auto command = session.wrap(plain, job_.pass, false, rank_folder_name(rank_.number));
    if (command.refusal) fail("{}", *command.refusal);
    profiled_ = session.has_every_collector();
    return command;
  }

  [[noreturn]] static void become(WrappedCommand command) {
    const auto program = find_program(command.argv.front(), search_path(command.env)).value_or(command.argv.front());
    for (const auto& [name, value] : command.env) {
      if ((value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str())) != 0) fail_errno("set", name);
    }
    ::execv(program.c_str(), argv_pointers(command.argv).data());
    fail_errno("start", program);
  }

  JobFolder folder_;
  RankInstructions job_;
  Rank rank_;
  std::string host_;
  TrialPaths paths_;
  bool profiled_ = false;
  Strings notes_;
};

}  // namespace

int become_rank(const Strings& arguments) {
  const JobFolder folder{arguments.empty() ? "" : arguments.front()};
  if (!path_exists(folder.instructions())) {
    fail("{} cannot see {}. Put --output on a file system that every host has under the same path.", host_name(),
         folder.instructions());
  }
  RankProcess rank(folder, read_json_file<RankInstructions>(folder.instructions()));
  try {
    rank.run({arguments.begin() + 1, arguments.end()});
  } catch (const HostUnfit& error) {
    rank.give_up(error.what(), true);
  } catch (const Error& error) {
    rank.give_up(error.what(), false);
  }
  return exit_error;
}

}  // namespace aorta
