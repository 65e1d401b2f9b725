#include "core/host/unpacked_files.hpp"

#include "support/input_file.hpp"

namespace aorta {
namespace {

std::string describe_damage(const std::string& file) {
  return file + ": the compressed data is cut short or damaged, so any records after that point are missing";
}

}  // namespace

Strings UnpackedFiles::unpack_starts(const Strings& files, Strings& warnings) {
  constexpr std::uint64_t start_bytes = 1U << 16U;
  Strings copies;
  for (const auto& file : files) {
    const auto plain = without_compression_suffix(file);
    if (!is_compressed_file(file)) continue;
    if (!scratch_) scratch_ = std::make_shared<const ScratchFolder>();
    const auto copy = scratch_->path() + path_join(real_path(parent_folder(absolute_path(file))), base_name(plain));
    if (!originals_.try_emplace(copy, file).second) continue;
    make_folders(parent_folder(copy));
    if (!unpack_file(file, copies.emplace_back(copy), start_bytes)) warnings.push_back(describe_damage(file));
  }
  return copies;
}

void UnpackedFiles::complete(const std::string& copy, Strings& warnings) {
  const auto& original = original_of(copy);
  completed_[original] = copy;
  if (!unpack_file(original, copy)) append_unique(warnings, describe_damage(original));
}

std::string UnpackedFiles::to_read(const std::string& file) const {
  const auto found = completed_.find(file);
  return found != completed_.end() ? found->second : file;
}

std::string UnpackedFiles::in_users_terms(std::string message) const {
  for (const auto& [original, copy] : completed_) message = replace_all(message, copy, original);
  return message;
}

}  // namespace aorta
