#include "plugins/shared/rocm/enclose.hpp"

#include <unistd.h>

#include "plugins/exec/protocol.hpp"
#include "plugins/shared/installed.hpp"
#include "support/format.hpp"

namespace aorta::rocm {
namespace {

constexpr const char* ending_file_name = "/.ending";

bool is_safe(char c) { return static_cast<unsigned char>(c) > ' ' && !contains(std::string_view("*?[\\("), c); }

std::string escaped(const std::string& word) {
  std::string out = word.empty() ? "%" : "";
  for (const char c : word)
    out += is_safe(c) && c != '%' ? std::string(1, c) : text_of("%{:02X}", static_cast<unsigned char>(c));
  return out;
}

}  // namespace

bool survives_unquoted(std::string_view text) { return std::ranges::all_of(text, is_safe); }

void enclose(const sdk::Call& call, const sdk::Launch& launch, const Strings& launcher,
             const std::string& inner_helper) {
  launch.set_variable(ending_file_variable, launch.folder() + ending_file_name);
  Strings argv{exec_helper(call), outside_flag};
  argv.insert(argv.end(), launcher.begin(), launcher.end());
  argv.push_back(inner_helper);
  for (const auto& word : launch.argv()) argv.push_back(escaped(word));
  launch.set_argv(argv);
}

bool take_proof_of_start(const std::string& folder) { return ::unlink((folder + ending_file_name).c_str()) == 0; }

}  // namespace aorta::rocm
