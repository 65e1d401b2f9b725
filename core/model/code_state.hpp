#pragma once

#include "core/model/trial.hpp"

namespace aorta {

// A git work tree.
struct Checkout {
  std::string folder;
  std::string commit;  // empty before the first
  Digests modified;    // tracked files that differ from the commit
  Digests untracked;   // of these, only code and configuration

  // Nothing if the tree is clean.
  std::optional<std::string> uncommitted_digest() const;
  void fields(Fields& field);
};

// What trials may depend on, though no command names it. A change in it is only a reason for caution.
struct CodeState {
  std::vector<Checkout> checkouts;
  NamedList<std::string> interpreter;  // where it is, its variables and its packages
  Digests variable_files;              // by the inherited variable that names each
  Strings outputs;                     // files that changed while trials ran, and are taken to be theirs
  bool is_after_trials = false;        // false if the sitting was killed, or left its trials to Slurm

  void fields(Fields& field);
};

}  // namespace aorta
