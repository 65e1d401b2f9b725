#include "core/sweep/provenance/elf_file.hpp"

#include <elf.h>
#include <fcntl.h>

#include <cstring>

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

class ElfReader {
 public:
  explicit ElfReader(const std::string& path) : path_(path), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

  ElfFacts read() {
    const auto header = items<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
        header[0].e_ident[EI_CLASS] != ELFCLASS64)
      return {};
    segments_ = items<Elf64_Phdr>(header[0].e_phoff, header[0].e_phnum * sizeof(Elf64_Phdr));
    for (const auto& segment : segments_) {
      if (segment.p_type == PT_NOTE) read_notes(segment);
      if (segment.p_type == PT_DYNAMIC) read_dynamic(segment);
    }
    return facts_;
  }

 private:
  template <typename T>
  std::vector<T> items(std::uint64_t offset, std::uint64_t bytes) const {
    constexpr std::uint64_t most_bytes = 65536;
    if (!file_.is_open() || offset > INT64_MAX / 2) return {};
    std::vector<T> all(std::min(bytes, most_bytes) / sizeof(T));
    all.resize(read_at(file_.get(), reinterpret_cast<char*>(all.data()), all.size() * sizeof(T), offset, path_) /
               sizeof(T));
    return all;
  }

  void read_notes(const Elf64_Phdr& segment) {
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    for (std::uint64_t at = 0; at < std::min<std::uint64_t>(segment.p_filesz, 4096);) {
      const auto note = items<Elf64_Nhdr>(segment.p_offset + at, sizeof(Elf64_Nhdr));
      if (note.empty()) return;
      at += sizeof(Elf64_Nhdr) + padded(note[0].n_namesz);
      if (note[0].n_type == NT_GNU_BUILD_ID && note[0].n_namesz == sizeof ELF_NOTE_GNU) {
        facts_.build_id.clear();
        for (const auto byte : items<unsigned char>(segment.p_offset + at, std::min(note[0].n_descsz, 64U)))
          facts_.build_id += text_of("{:02x}", byte);
      }
      at += padded(note[0].n_descsz);
    }
  }

  std::string text_at_address(std::uint64_t address) const {
    for (const auto& segment : segments_) {
      if (segment.p_type != PT_LOAD || address < segment.p_vaddr || address - segment.p_vaddr >= segment.p_filesz)
        continue;
      const auto bytes = items<char>(segment.p_offset + address - segment.p_vaddr, 8192);
      return {bytes.begin(), std::ranges::find(bytes, '\0')};
    }
    return "";
  }

  void read_dynamic(const Elf64_Phdr& segment) {
    const auto entries = items<Elf64_Dyn>(segment.p_offset, segment.p_filesz);
    const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
    if (strings == entries.end()) return;
    const auto origin = parent_folder(real_path(path_));
    for (const auto& entry : entries) {
      if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH) continue;
      const auto text = text_at_address(strings->d_un.d_ptr + entry.d_un.d_val);
      if (entry.d_tag == DT_NEEDED) {
        facts_.needed.push_back(text);
      } else {
        (entry.d_tag == DT_RPATH ? facts_.rpath : facts_.runpath) =
            split(replace_all(replace_all(text, "${ORIGIN}", origin), "$ORIGIN", origin), ":");
      }
    }
    if (!facts_.runpath.empty()) facts_.rpath.clear();
  }

  std::string path_;
  UniqueFd file_;
  std::vector<Elf64_Phdr> segments_;
  ElfFacts facts_;
};

}  // namespace

ElfFacts read_elf_facts(const std::string& path) { return is_regular_file(path) ? ElfReader(path).read() : ElfFacts(); }

}  // namespace aorta
