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
    std::string digest;
  };
  struct Built {
    std::size_t place;
    const Cell* cell;
    bool wrote_a_file;
    bool has_own_program;  // its command names a file that its setup made
  };

  bool is_worth_a_look() const;
  std::optional<Clash> find_overwrite(const Built& latest, const Strings& changed) const;
  std::optional<Clash> find_unseen_difference(const Built& latest) const;

  std::set<std::string> folders_;
  std::optional<Stamps> before_;
  std::map<std::string, Written> written_;
  std::vector<Built> built_;
  double began_ = 0;
  double seconds_looking_ = 0;
  double seconds_building_ = 0;
};

}  // namespace aorta
