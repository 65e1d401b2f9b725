#include "core/store/bundle/archive.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <ctime>

#include "support/error.hpp"

namespace aorta {
namespace {

constexpr std::size_t tar_block = 512;

// A pax record counts its own length, digits included.
std::string pax_record(std::string_view key, std::string_view value) {
  const auto body = text_of(" {}={}\n", key, value);
  auto length = body.size() + 1;
  while (std::to_string(length).size() + body.size() != length) ++length;
  return std::to_string(length) + body;
}

}  // namespace

Archive::Archive(const std::string& path)
    : path_(path), file_(path), stream_(gzdopen(::dup(file_.descriptor()), "wb"), gzclose) {
  if (!stream_) fail_errno("write", path);
}

void Archive::write(std::string_view bytes) {
  if (!bytes.empty() && gzwrite(stream_.get(), bytes.data(), static_cast<unsigned>(bytes.size())) == 0)
    fail_errno("write", path_);
}

void Archive::pad_after(std::uint64_t size) { write(std::string((tar_block - size % tar_block) % tar_block, '\0')); }

// The field offsets are those of POSIX's ustar header.
void Archive::write_header(std::string_view name, std::uint64_t size, char type) {
  std::string header(tar_block, '\0');
  const auto put = [&](std::size_t offset, std::string_view field) { header.replace(offset, field.size(), field); };
  put(0, name.substr(0, 99));
  put(100, "0000644");
  put(108, "0000000");
  put(116, "0000000");
  put(124, text_of("{:011o}", size >> 33U == 0 ? size : 0));
  put(136, text_of("{:011o}", std::time(nullptr)));
  put(148, "        ");
  header[156] = type;
  put(257, "ustar");
  put(263, "00");
  unsigned checksum = 0;
  for (const char byte : header) checksum += static_cast<unsigned char>(byte);
  put(148, text_of("{:06o}{}", checksum, '\0'));
  write(header);
}

void Archive::add(const std::string& name, const std::string& source_path) {
  const auto source = open_file(source_path, O_RDONLY);
  const auto size = open_file_size(source.get());
  const auto extended = pax_record("path", name) + pax_record("size", std::to_string(size));
  write_header("PaxHeader", extended.size(), 'x');
  write(extended);
  pad_after(extended.size());
  write_header(name, size, '0');
  std::string buffer;
  for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(size - offset, 1U << 20U));
    read_at(source.get(), buffer.data(), buffer.size(), offset, source_path);
    write(buffer);
  }
  pad_after(size);
}

void Archive::commit() {
  write(std::string(2 * tar_block, '\0'));
  if (gzclose(stream_.release()) != Z_OK) fail_errno("write", path_);
  file_.commit();
}

}  // namespace aorta
