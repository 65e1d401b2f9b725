#pragma once

#include "support/text.hpp"

namespace aorta {

// What a program or library says of itself. All is empty for any other file.
struct ElfFacts {
  std::string build_id;
  Strings needed;
  Strings rpath;    // folders that come before LD_LIBRARY_PATH
  Strings runpath;  // and after it
};

ElfFacts read_elf_facts(const std::string& path);

}  // namespace aorta
