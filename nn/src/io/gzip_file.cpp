// Reading a gzipped file through zlib.
#include "io/input_file.hpp"

#ifdef GRADUS_HAS_ZLIB

#include <zlib.h>

#include <cerrno>
#include <fstream>
#include <gradus/extend.hpp>
#include <system_error>
#include <vector>

namespace gradus::detail {
namespace {

class GzipFile : public InputFile {
 public:
  explicit GzipFile(const std::filesystem::path& path)
      : InputFile(path), stream_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!stream_) reject("cannot be opened: " + std::generic_category().message(errno));
    gzbuffer(stream_.get(), chunk_bytes);
  }

  std::uint64_t remaining() override {
    const z_off_t position = gztell(stream_.get());
    std::vector<std::byte> chunk(chunk_bytes);
    std::uint64_t total = 0;
    while (const std::size_t count = read_some(chunk)) total += count;
    if (gzseek(stream_.get(), position, SEEK_SET) != position) reject("cannot be read twice");
    return total;
  }

 private:
  static constexpr unsigned chunk_bytes = 1U << 17;

  // The most that deflate can shrink anything: 258 bytes to two bits.
  static constexpr std::uint64_t best_compression = 1032;

  std::size_t read_some(std::span<std::byte> bytes) override {
    const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), stream_.get());
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status == Z_ERRNO) reject("cannot be read: " + std::generic_category().message(errno));
    if (status == Z_BUF_ERROR) reject("is cut off in the middle of its gzip stream");
    if (status != Z_OK) reject(fmt::format("is corrupt: zlib reports a {}", zError(status)));
    return count;
  }

  // A gzip stream ends with its length in four bytes. That spares most files the count.
  bool has_left(std::uint64_t promised) override {
    const std::uint64_t length = gztell(stream_.get()) + promised;
    std::string stated(4, '\0');
    std::ifstream file(path_, std::ios::binary);
    file.seekg(-4, std::ios::end).read(stated.data(), 4);
    return file && from_little_endian(stated) == length &&
           length <= best_compression * size_on_disk_;
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
};

}  // namespace
}  // namespace gradus::detail

#endif

auto gradus::detail::open_inflated(const std::filesystem::path& path)
    -> std::unique_ptr<InputFile> {
  InputFile file(path);
  if (file.read_up_to(2) != "\x1F\x8B") return std::make_unique<InputFile>(path);
#ifdef GRADUS_HAS_ZLIB
  return std::make_unique<GzipFile>(path);
#else
  file.reject("is gzipped, which needs zlib: install it (zlib1g-dev on Debian) and rebuild Gradus");
#endif
}
