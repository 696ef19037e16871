// Reading a file from start to end. Every failure names the file, in the current Call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace gradus::detail {

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile() = default;

  // Fills `bytes` with the next of the contents.
  void read(std::span<std::byte> bytes);

  // The next `count` bytes: all of them, or as many as there are.
  std::string read_text(std::size_t count);
  std::string read_up_to(std::size_t count);

  // The number of bytes still to come.
  virtual std::uint64_t remaining();

  // Fails unless just `promised` bytes are left. It allocates nothing in proportion to either.
  void require_remaining(std::uint64_t promised);

  // Fails unless all has been read. Only here is a checksum compared.
  void require_end();

  [[noreturn]] void reject(std::string_view reason) const;

  // Fails because the file, which starts with `start`, is not `wanted`, and says what it may be.
  [[noreturn]] void reject_format(std::string_view wanted, std::string_view start) const;

 protected:
  virtual std::size_t read_some(std::span<std::byte> bytes);
  virtual bool has_left(std::uint64_t promised) { return remaining() == promised; }

  std::filesystem::path path_;
  std::uint64_t size_on_disk_ = 0;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

// A file that is inflated while it is read, if it is gzipped.
std::unique_ptr<InputFile> open_inflated(const std::filesystem::path& path);

// The unsigned number in up to eight bytes, the least significant first, and the reverse.
std::uint64_t from_little_endian(std::string_view bytes);
std::string to_little_endian(std::uint64_t number, std::size_t bytes);

// A piece of a file, quoted for a message: cut short, and with its control characters escaped.
std::string excerpt(std::string_view text);

}  // namespace gradus::detail
