#pragma once

#include "core/model/code_state.hpp"

namespace aorta {

// Questions to git. They find nothing where git is missing or refuses.

bool is_code_or_configuration(std::string_view path);

// The top of the work tree that holds `path`.
std::optional<std::string> work_tree_of(const std::string& path);

// Run directories inside it are left out.
std::optional<Checkout> read_checkout(const std::string& top);

struct ChangedFile {
  std::string name;  // relative to the top
  bool is_tracked = true;
};

// The files whose contents are not as they were, so committing an edit changes nothing. Nothing if the commit is gone.
std::optional<std::vector<ChangedFile>> changes_since(const Checkout& before);

}  // namespace aorta
