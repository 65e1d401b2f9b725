#pragma once

#include <map>
#include <set>

#include "core/model/cell.hpp"
#include "support/file_version.hpp"

namespace aorta {

// Every cell's `setup` runs before the first round. If they all write the same library or module, every cell would
// measure the last one's. This looks at the files around each setup to find that out: those below the working
// directory, below folders that the cell or its scripts name, and among the packages of its Python.
class SetupWatch {
 public:
  // Two cells that cannot both be set up at once.
  struct Clash {
    std::size_t victim = 0;
    std::size_t culprit = 0;
    // What the culprit overwrote. Empty if the two differ only in their setups, and neither wrote a file in sight.
    std::string file;
    bool victim_has_own_program = false;
    bool is_likely = true;  // that the victim's trials need the file
  };

  // Call these around each setup. `place` is the cell's place in the plan.
  void begin(const Cell& cell);
  // Throws if the cell can only be measuring what an earlier setup built.
  std::optional<Clash> end(std::size_t place, const Cell& cell, bool has_succeeded);

 private:
  using Stamps = std::map<std::string, FileStamp>;
  struct Written {
    std::size_t cell;
    std::int64_t size;
    std::string state;
  };
  struct Built {
    std::size_t place;
    const Cell* cell;
    Strings files;         // that its setup wrote, but for by-products
    bool has_own_program;  // its command names a file that its setup made
  };

  bool is_worth_a_look() const;
  std::optional<Clash> clash_over(const std::string& path, const Built& latest, const Stamps& before) const;
  std::optional<Clash> find_unseen_difference(const Built& latest, const Stamps& files) const;

  std::set<std::string> folders_;
  std::optional<Stamps> before_;
  std::map<std::string, Written> written_;
  std::vector<Built> built_;
  double began_ = 0;
  double seconds_looking_ = 0;
  double seconds_building_ = 0;
};

// The digest of a file, or the target of a link to a folder.
std::string state_of_built_file(const std::string& path);

}  // namespace aorta
