#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/host/info.hpp"
#include "core/host/worker.hpp"
#include "core/recipe/config.hpp"

namespace aorta {

// Finds plugins by name, and asks the worker to describe them.
class Catalog {
 public:
  struct Entry {
    std::string name;  // from the file's name
    std::string path;
    std::optional<PluginInfo> info{};
    CallStatus refusal{};  // why there is no info
  };

  // Searches `flag_folders`, AORTA_PLUGIN_PATH, the configured folders, then the installed one.
  Catalog(const Strings& flag_folders, const Config& config, Worker& worker);

  const Strings& folders() const { return folders_; }
  // Sorted by name. Of two files with one name, the one in the earlier folder.
  std::vector<const Entry*> all();
  // Where the plugin of that exact name is, or else where it would be installed.
  std::string path_of(const std::string& name) const;
  // By name or alias. Throws if there is none, listing what exists.
  const Entry& find(const PluginRequest& request, std::optional<PluginRole> role);

  // Loads `wanted`, giving each its options from `option_layers`, where later layers win. A plugin that proves
  // broken is left out and named in `warnings`; any other problem throws.
  std::vector<ChosenPlugin> choose(PluginRole role, const PluginRequests& wanted, const PluginRequests& option_layers,
                                   Strings& warnings);

  // Whether `choose` has left out a reporter that crashed or hung as it was loaded.
  bool lost_a_reporter() const { return lost_a_reporter_; }

 private:
  const Entry& loaded(Entry& entry);
  void warn_if_misspelt(const PluginRequest& options, const std::vector<ChosenPlugin>& chosen, Strings& warnings);

  Worker& worker_;
  bool lost_a_reporter_ = false;
  Strings folders_;
  std::map<std::string, Entry> entries_;
};

}  // namespace aorta
