// Reading a file through zlib, which passes on unchanged one that is not gzipped.
#ifdef GRADUS_HAS_ZLIB

#include "io/input_file.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <gradus/extend.hpp>
#include <system_error>
#include <utility>
#include <vector>

namespace gradus::detail {
namespace {

constexpr unsigned chunk_bytes = 1U << 17;

// The most that deflate can shrink anything: 258 bytes to two bits.
constexpr std::uint64_t best_compression = 1032;

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  size_on_disk_ = std::filesystem::file_size(path_, error);
  if (!error) {
    stream_.reset(gzopen(path_.c_str(), "rb"));
    if (!stream_) error = {errno, std::generic_category()};
  }
  if (!stream_) reject("cannot be opened: " + error.message());
  gzbuffer(stream_.get(), chunk_bytes);
}

void InputFile::read(std::span<std::byte> bytes) {
  if (read_some(bytes) < bytes.size()) reject("is cut off");
}

void InputFile::require_remaining(std::uint64_t promised) {
  const auto position = static_cast<std::uint64_t>(gztell(stream_.get()));
  const bool gzipped = gzdirect(stream_.get()) == 0;
  if (gzipped && trailer_confirms(position + promised)) return;
  const std::uint64_t left = gzipped ? count_remaining() : size_on_disk_ - position;
  if (left != promised) {
    reject(fmt::format("is {}: its header promises {} bytes of data, but it has {}",
                       left < promised ? "cut off" : "too long", promised, left));
  }
}

void InputFile::require_end() {
  std::array<std::byte, 1> extra{};
  if (read_some(extra) != 0) reject("is too long: it has more data than its header promises");
}

void InputFile::reject(std::string_view reason) const {
  extend::fail("\"{}\" {}", path_.string(), reason);
}

std::size_t InputFile::read_some(std::span<std::byte> bytes) {
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), stream_.get());
  int status = Z_OK;
  gzerror(stream_.get(), &status);
  if (status == Z_ERRNO) reject("cannot be read: " + std::generic_category().message(errno));
  if (status == Z_BUF_ERROR) reject("is cut off in the middle of its gzip stream");
  if (status != Z_OK) reject(fmt::format("is corrupt: zlib reports a {}", zError(status)));
  return count;
}

std::uint64_t InputFile::count_remaining() {
  const z_off_t position = gztell(stream_.get());
  std::vector<std::byte> chunk(chunk_bytes);
  std::uint64_t total = 0;
  while (const std::size_t count = read_some(chunk)) total += count;
  if (gzseek(stream_.get(), position, SEEK_SET) != position) reject("cannot be read twice");
  return total;
}

// A gzip stream ends with its length in four bytes, little-endian. That spares most files the
// count.
bool InputFile::trailer_confirms(std::uint64_t length) const {
  std::ifstream file(path_, std::ios::binary);
  file.seekg(-4, std::ios::end);
  std::uint32_t stated = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    stated |= static_cast<std::uint32_t>(file.get()) << shift;
  }
  return file && stated == length && length <= best_compression * size_on_disk_;
}

}  // namespace gradus::detail

#endif
