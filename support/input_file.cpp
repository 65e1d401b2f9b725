#include "support/input_file.hpp"

#include <fcntl.h>
#include <zlib.h>
#include <zstd.h>

#include <array>

#include "support/error.hpp"

namespace aorta {

// Reads a compressed file from its start.
class InputFile::Unpacker {
 public:
  Unpacker() = default;
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  virtual ~Unpacker() = default;

  virtual std::size_t read(char* buffer, std::size_t size) = 0;

  bool is_damaged = false;
};

namespace {

constexpr std::array compression_suffixes{".gz", ".zst", ".zstd"};
constexpr std::size_t unpacked_block_bytes = 1U << 20U;

class GzipUnpacker final : public InputFile::Unpacker {
 public:
  GzipUnpacker(const UniqueFd& file, const std::string& path)
      : gzip_(gzdopen(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb"), gzclose) {
    if (!gzip_) fail_errno("open", path);
    gzbuffer(gzip_.get(), 1U << 16U);
  }

  std::size_t read(char* buffer, std::size_t size) override {
    const int count = gzread(gzip_.get(), buffer, static_cast<unsigned>(size));
    int status = Z_OK;
    gzerror(gzip_.get(), &status);
    is_damaged = is_damaged || status != Z_OK;
    return static_cast<std::size_t>(std::max(count, 0));
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip_;
};

class ZstdUnpacker final : public InputFile::Unpacker {
 public:
  ZstdUnpacker(UniqueFd file, std::string path) : file_(std::move(file)), path_(std::move(path)) {
    // As much as `zstd --long` can ask for.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): zstd writes through it.
  std::size_t read(char* buffer, std::size_t size) override {
    ZSTD_outBuffer out{buffer, size, 0};
    while (out.pos < size && !is_damaged) {
      if (in_.pos == in_.size) {
        in_ = {packed_.data(), read_at(file_.get(), packed_.data(), packed_.size(), offset_, path_), 0};
        offset_ += in_.size;
      }
      if (in_.size == 0 && is_between_frames_) break;
      const auto before = out.pos;
      const auto status = ZSTD_decompressStream(context_.get(), &out, &in_);
      is_between_frames_ = status == 0;
      is_damaged = ZSTD_isError(status) != 0 || (in_.size == 0 && out.pos == before && !is_between_frames_);
    }
    return out.pos;
  }

 private:
  UniqueFd file_;
  std::string path_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string packed_ = std::string(ZSTD_DStreamInSize(), '\0');
  ZSTD_inBuffer in_{};
  std::uint64_t offset_ = 0;
  bool is_between_frames_ = true;
};

// pzstd starts with a frame that decoders skip.
bool is_zstd_magic(std::string_view magic) {
  return magic == "\x28\xB5\x2F\xFD" || ((magic[0] & 0xF0) == 0x50 && magic.substr(1) == "\x2A\x4D\x18");
}

}  // namespace

InputFile::InputFile(std::string path, std::uint64_t offset)
    : path_(std::move(path)), file_(open_file(path_, O_RDONLY)), offset_(offset) {
  std::string magic(4, '\0');
  read_at(file_.get(), magic.data(), magic.size(), 0, path_);
  if (magic.starts_with("\x1F\x8B")) unpacker_ = std::make_unique<GzipUnpacker>(std::exchange(file_, {}), path_);
  if (is_zstd_magic(magic)) unpacker_ = std::make_unique<ZstdUnpacker>(std::exchange(file_, {}), path_);
  for (auto left = offset; unpacker_ && left > 0;) {
    const auto skipped = read(std::min<std::uint64_t>(left, unpacked_block_bytes)).size();
    left = skipped > 0 ? left - skipped : 0;
  }
}

InputFile::InputFile(InputFile&&) noexcept = default;
InputFile& InputFile::operator=(InputFile&&) noexcept = default;
InputFile::~InputFile() = default;

std::size_t InputFile::read(char* buffer, std::size_t size) {
  if (unpacker_) return unpacker_->read(buffer, size);
  const auto count = read_at(file_.get(), buffer, size, offset_, path_);
  offset_ += count;
  return count;
}

std::string InputFile::read(std::size_t size) {
  // Most files are far smaller than what is asked of them, and clearing the whole would cost more than reading it.
  constexpr std::size_t first_block = 4096;
  std::string bytes(std::min(size, first_block), '\0');
  auto count = read(bytes.data(), bytes.size());
  if (count == first_block) {
    bytes.resize(size);
    count += read(bytes.data() + count, size - count);
  }
  bytes.resize(count);
  return bytes;
}

bool InputFile::is_damaged() const { return unpacker_ && unpacker_->is_damaged; }

bool is_compressed_file(const std::string& path) { return try_read_file(path, 1) && InputFile(path).is_compressed(); }

std::string head_of_file(const std::string& path, std::size_t size) {
  try {
    return InputFile(path).read(size);
  } catch (const SystemError&) {
    return "";
  }
}

bool unpack_file(const std::string& from, const std::string& to, std::uint64_t limit) {
  InputFile file(from);
  auto output = open_file(to, O_WRONLY | O_CREAT | O_TRUNC);
  for (std::string bytes; !(bytes = file.read(std::min<std::uint64_t>(limit, unpacked_block_bytes))).empty();) {
    write_all(output.get(), bytes, to);
    limit -= bytes.size();
  }
  output.close_checked(to);
  return !file.is_damaged();
}

std::string without_compression_suffix(std::string name) {
  for (const std::string_view suffix : compression_suffixes) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name;
}

std::string plain_or_compressed(const std::string& path) {
  for (const char* suffix : compression_suffixes) {
    if (!path_exists(path) && path_exists(path + suffix)) return path + suffix;
  }
  return path;
}

PlainFile::PlainFile(std::string path) : path_(std::move(path)) {
  if (!is_compressed_file(path_)) return;
  const auto unpacked = path_join(scratch_.emplace().path(), without_compression_suffix(base_name(path_)));
  if (!unpack_file(path_, unpacked)) fail("the compressed data of {} is cut short or damaged", path_);
  path_ = unpacked;
}

}  // namespace aorta
