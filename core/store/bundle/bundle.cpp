#include "core/store/bundle/bundle.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <set>

#include "core/recipe/document.hpp"
#include "core/store/bundle/archive.hpp"
#include "core/store/layout.hpp"
#include "core/store/redactor.hpp"
#include "support/input_file.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr std::size_t chunk_bytes = 1U << 20U;
constexpr std::size_t largest_parsed_json = 16U << 20U;

// Logs stay whatever the command printed into them.
bool is_opaque(const std::string& path) {
  const auto head = read_file(path, 8192);
  return !path.ends_with(".log") && (contains(head, '\0') || is_compressed_file(path));
}

void copy_redacted_text(const std::string& path, Redactor& redactor, AtomicFile& copy) {
  const auto source = open_file(path, O_RDONLY | O_NOFOLLOW);
  std::string chunk;
  for (std::uint64_t offset = 0;; offset += chunk.size()) {
    chunk.resize(chunk_bytes);
    chunk.resize(read_at(source.get(), chunk.data(), chunk.size(), offset, path));
    if (chunk.empty()) return;
    // Cut between lines, or failing that between words, so that nothing to hide is split.
    const auto cut = chunk.rfind('\n') != std::string::npos ? chunk.rfind('\n') : chunk.find_last_of(" ,\r");
    if (chunk.size() == chunk_bytes && cut != std::string::npos) chunk.resize(cut + 1);
    copy.write(redactor.text(chunk));
  }
}

std::optional<std::string> redacted_document(const std::string& path, Redactor& redactor) {
  if (base_name(path) == "probe.env") return redactor.env_file(read_file(path));
  const bool is_recipe = base_name(path) == resolved_recipe_name;
  if (!is_recipe && (!path.ends_with(".json") || file_size(path) > largest_parsed_json)) return std::nullopt;
  try {
    if (is_recipe) return to_yaml(Node::from_value(redactor.document(read_document(path).to_value()), path));
    return to_json(redactor.document(read_json_file(path)));
  } catch (const Error&) {
    return std::nullopt;  // not well formed, so it is scrubbed as plain text
  }
}

// Gives files their names in the archive. Cells that differ only in a hidden value must not overwrite each other.
class ArchiveNames {
 public:
  explicit ArchiveNames(Redactor& redactor) : redactor_(redactor) {}

  std::string of(const std::string& path) {
    const bool is_nested = has_text(path, "/");
    if (const auto known = names_.find(path); known != names_.end()) return known->second;
    auto name = path_join(is_nested ? of(parent_folder(path)) : "", redactor_.text(base_name(path)));
    std::erase_if(name, [](char c) { return c == '<' || c == '>'; });
    while (!taken_.insert(name).second) name += '_';
    return names_[path] = name;
  }

 private:
  Redactor& redactor_;
  std::map<std::string, std::string> names_;
  std::set<std::string> taken_;
};

}  // namespace

BundleSummary write_bundle(const std::string& folder, const Redaction& redaction, const std::string& archive_path,
                           const std::function<void(const BundleSummary&)>& review) {
  const auto root = real_path(folder);
  Redactor redactor(redaction);
  redactor.learn(read_json_file(path_join(root, manifest_name)));
  if (const auto snapshot = try_read_file(path_join(root, snapshot_name))) redactor.learn(parse_json(*snapshot));

  const auto files = list_files(root);
  const ScratchFolder scratch;
  const auto staged = path_join(scratch.path(), "copy");
  Archive archive(archive_path);
  BundleSummary summary;
  ArchiveNames names(redactor);
  for (const auto& path : files) {
    const auto name = names.of(path.substr(root.size() + 1));
    if (name == lock_name || name.ends_with(".partial")) continue;
    if (is_opaque(path)) {
      summary.left_out.push_back(name);
      continue;
    }
    AtomicFile copy(staged);
    if (const auto document = redacted_document(path, redactor)) {
      copy.write(*document);
    } else {
      copy_redacted_text(path, redactor, copy);
    }
    copy.commit();
    archive.add(path_join(base_name(root), name), staged);
    summary.packed.push_back(name);
  }
  write_file(staged, to_json(Value::Object{{"schema_version", 1},
                                           {"scrubbed_paths", redaction.paths},
                                           {"scrubbed_ip_addresses", redaction.ip_addresses},
                                           {"left_out", summary.left_out}}));
  archive.add(path_join(base_name(root), "bundle.json"), staged);
  review(summary);
  archive.commit();
  return summary;
}

}  // namespace aorta
