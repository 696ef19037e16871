// Reading a file that may be gzipped. Every failure names the file, in the current Call.
#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace gradus::detail {

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  // Fills `bytes` with the next of the contents.
  void read(std::span<std::byte> bytes);

  // Fails unless just `promised` bytes are left. It allocates nothing in proportion to either.
  void require_remaining(std::uint64_t promised);

  // Fails unless all has been read. Only here does zlib compare the checksum.
  void require_end();

  [[noreturn]] void reject(std::string_view reason) const;

 private:
  std::size_t read_some(std::span<std::byte> bytes);
  std::uint64_t count_remaining();
  [[nodiscard]] bool trailer_confirms(std::uint64_t length) const;

  std::filesystem::path path_;
  std::uint64_t size_on_disk_ = 0;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_{nullptr, gzclose};
};

}  // namespace gradus::detail
