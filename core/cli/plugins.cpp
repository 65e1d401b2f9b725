#include <fcntl.h>

#include "core/cli/shared_flags.hpp"
#include "core/host/conformance.hpp"
#include "core/judge/judge.hpp"
#include "core/report/document.hpp"
#include "core/report/sample_run.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/install.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

std::string roles_of(const PluginInfo& info) {
  Strings roles;
  for (const auto role : {PluginRole::collector, PluginRole::reporter}) {
    if (info.plays(role)) roles.emplace_back(name_of(role));
  }
  return join(roles, ", ");
}

int list_plugins(const Arguments& arguments) {
  PluginContext context(arguments);
  Table table({"NAME", "KIND", "VERSION", "SUMMARY"});
  for (const auto* entry : context.catalog.all()) {
    if (!entry->info) {
      table.add({entry->name, "refused", "-", text_of("{} {}", entry->path, entry->refusal.message)});
      continue;
    }
    const auto& info = *entry->info;
    table.add({info.name, roles_of(info), info.version,
               info.summary + (info.aliases.empty() ? "" : text_of(" (alias {})", join(info.aliases, ", ")))});
  }
  print(table.to_text());
  return exit_ok;
}

int show_plugin(const Arguments& arguments) {
  PluginContext context(arguments);
  const auto& entry = context.catalog.find({arguments.words.front(), Node{.origin = "plugins info"}}, std::nullopt);
  if (!entry.info) fail("cannot use plugin '{}': {} {}", entry.name, entry.path, entry.refusal.message);
  const auto& info = *entry.info;
  print_line(text_of("{} {} ({})", info.name, info.version, roles_of(info)));
  print_line(info.summary);
  print_line("File: " + info.path);
  if (!info.aliases.empty()) print_line("Aliases: " + join(info.aliases, ", "));
  print(info.options.empty() ? "It takes no options.\n" : "\nOptions:\n");
  for (const auto& option : info.options) {
    print_line(text_of("  {} ({}{})", option.name, option.type_name(),
                       option.default_value ? "; default " + *option.default_value : ""));
    print_line("      " + option.help);
  }
  return exit_ok;
}

int check_plugin(const Arguments& arguments) {
  const auto& path = arguments.words.front();
  if (!is_regular_file(path))
    fail("there is no file '{}'. Give the path of a plugin, such as build/aorta-NAME.so.", path);
  const auto timeout =
      Node::from_value(arguments.value("plugin-timeout").value_or("10"), "--plugin-timeout").as_positive_number();
  const auto run = awkward_run();
  const auto judgement = judge_run(run);
  const auto results = build_results(run, judgement);
  const auto run_command = [](const Strings& argv, const Variables& env) {
    const auto null = open_file("/dev/null", O_RDWR);
    return Launcher().run(argv, env, {{null.get(), null.get(), null.get()}, 60, 1});
  };
  std::map<CheckStatus, std::size_t> counts;
  run_conformance_checks({absolute_path(path), arguments.values("sample"), timeout, results, run_command},
                         [&](const CheckResult& result) {
                           ++counts[result.status];
                           print_line(text_of("{}  {}{}{}", name_of(result.status), result.name,
                                              result.detail.empty() ? "" : ": ", result.detail));
                         });
  print_line(text_of("{}: {} ok, {} not ok, {} warned, {} skipped", base_name(path), counts[CheckStatus::pass],
                     counts[CheckStatus::fail], counts[CheckStatus::warn], counts[CheckStatus::skip]));
  return counts[CheckStatus::fail] > 0 ? exit_error : exit_ok;
}

int create_plugin(const Arguments& arguments) {
  const auto& role = arguments.words[0];
  const auto& name = arguments.words[1];
  if (role != "collector" && role != "reporter" && role != "sampler")
    throw UsageError(text_of("expected collector, reporter or sampler, but found '{}'", role));
  if (name.size() > 64 || !is_identifier(replace_all(name, "-", "_")) || !is_letter(name.front())) {
    throw UsageError(
        text_of("'{}' cannot name a plugin: use up to 64 letters, digits, '_' and '-', with a letter first", name));
  }
  if (path_exists(name)) fail("'{}' exists already; choose another name, or move it away", name);
  const auto starter = [&](const std::string& file) {
    const auto text = read_file(installed_path("share/aorta/starters/" + file));
    // A metric's name may hold no '-'. The mark keeps a name that itself holds "starter" from being replaced twice.
    const auto named = replace_all(replace_all(text, "starter_", "\x01_"), "starter", name);
    return replace_all(named, "\x01", replace_all(name, "-", "_"));
  };
  // A reporter is in C++, for its JSON library.
  const bool reports = role == "reporter";
  const std::string suffix = reports ? ".cpp" : ".c";
  const auto source = starter(role + suffix);
  const auto project = starter(reports ? "reporter.cmake" : "CMakeLists.txt");
  make_folders(name);
  write_file(text_of("{0}/{0}{1}", name, suffix), source);
  write_file(name + "/CMakeLists.txt", project);
  print(
      text_of("Wrote {0}/{0}{3} and {0}/CMakeLists.txt. Next:\n"
              "  cmake -S {0} -B {0}/build -DCMAKE_PREFIX_PATH={1}\n  cmake --build {0}/build\n"
              "  aorta plugins check {0}/build/aorta-{0}.so\n  aorta sweep run --plugin-path {0}/build --{2} {0} -- "
              "sleep 0.1\n",
              name, shell_words({parent_folder(installed_path("bin"))}), reports ? "report" : "collect", suffix));
  return exit_ok;
}

}  // namespace

std::vector<Command> plugins_commands() {
  return {{"plugins list",
           "",
           0,
           0,
           "List the collectors and reporters that can be found",
           {plugin_flags()},
           {"aorta plugins list --plugin-path ./build"},
           list_plugins},
          {"plugins info",
           "NAME",
           1,
           1,
           "Describe a plugin and its options",
           {plugin_flags()},
           {"aorta plugins info rocprofv3"},
           show_plugin},
          {"plugins check",
           "FILE.so",
           1,
           1,
           "Check that a plugin keeps the rules of the ABI",
           {{{"sample", "PATH", "Real profiler output that the collector must recognise and read", true},
             {"plugin-timeout", "SECONDS", "When a call counts as hung; default 10"}}},
           {"aorta plugins check build/aorta-acme.so --sample recordings/one"},
           check_plugin},
          {"plugins new",
           "collector|reporter|sampler NAME",
           2,
           2,
           "Write a folder NAME with a small working plugin",
           {},
           {"aorta plugins new collector acme"},
           create_plugin}};
}

}  // namespace aorta
