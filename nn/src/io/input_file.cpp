// Reading a plain file, and saying what is wrong with one.
#include "io/input_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <gradus/extend.hpp>
#include <gradus/text_files.hpp>
#include <system_error>
#include <utility>

namespace gradus::detail {

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  // Asking first refuses a pipe, which opening would wait for.
  std::error_code error;
  size_on_disk_ = std::filesystem::file_size(path_, error);
  if (error == std::errc::not_supported) reject("cannot be opened: it is not a regular file");
  if (error) reject("cannot be opened: " + error.message());
  file_.reset(std::fopen(path_.c_str(), "rb"));
  if (!file_) reject("cannot be opened: " + std::generic_category().message(errno));
}

void InputFile::read(std::span<std::byte> bytes) {
  if (!bytes.empty() && read_some(bytes) < bytes.size()) reject("is cut off");
}

std::string InputFile::read_text(std::size_t count) {
  std::string text = read_up_to(count);
  if (text.size() < count) reject("is cut off");
  return text;
}

std::string InputFile::read_up_to(std::size_t count) {
  std::string text(count, '\0');
  text.resize(read_some(std::as_writable_bytes(std::span(text))));
  return text;
}

// The open file is measured and not its name, which a save may have given to a newer one by now.
std::uint64_t InputFile::remaining() {
  struct stat status{};
  fstat(fileno(file_.get()), &status);
  return std::max<off_t>(status.st_size - ftello(file_.get()), 0);
}

void InputFile::require_remaining(std::uint64_t promised) {
  if (has_left(promised)) return;
  const std::uint64_t left = remaining();
  if (left == promised) return;
  reject(fmt::format("is {}: its header promises {} bytes of data, but it has {}",
                     left < promised ? "cut off" : "too long", promised, left));
}

void InputFile::require_end() {
  if (!read_up_to(1).empty()) reject("is too long: it has more data than its header promises");
}

void InputFile::reject(std::string_view reason) const {
  extend::fail("\"{}\" {}", path_.string(), reason);
}

void InputFile::reject_format(std::string_view wanted, std::string_view start) const {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> signatures{{
      {"PK\3\4",
       "a zip archive, as from torch.save or numpy.savez. In Python, write its contents "
       "with safetensors.torch.save_file or numpy.save"},
      {"\x80\2", "a pickle. In Python, write its contents with safetensors.torch.save_file"},
      {"\x93NUM", "a .npy file: use load_npy"},
      {"\x1F\x8B", "gzipped: unpack it with gunzip"},
      {"vers", "a pointer of Git LFS: fetch the real file with git lfs pull"},
      {"<!DO", "a web page, as from a download that failed"},
      {"\x89HDF", "an HDF5 file"},
  }};
  for (const auto& [signature, kind] : signatures) {
    if (start.starts_with(signature))
      reject(fmt::format("is not {}. It seems to be {}", wanted, kind));
  }
  reject(fmt::format("is not {}: it starts with {}", wanted, excerpt(start)));
}

std::size_t InputFile::read_some(std::span<std::byte> bytes) {
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
  if (std::ferror(file_.get()) != 0) {
    reject("cannot be read: " + std::generic_category().message(errno));
  }
  return count;
}

std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return number;
}

std::string to_little_endian(std::uint64_t number, std::size_t bytes) {
  std::string text;
  for (; text.size() < bytes; number >>= 8U) text += static_cast<char>(number & 0xFFU);
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 200;
  return fmt::format("\"{}{}\"", extend::printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

}  // namespace gradus::detail
