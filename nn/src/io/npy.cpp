// The .npy format: a signature, a version, the length of a header, the header as a Python
// dictionary, and the elements.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <gradus/bytes.hpp>
#include <gradus/extend.hpp>
#include <gradus/io/npy.hpp>
#include <gradus/memory.hpp>
#include <gradus/rearrange.hpp>
#include <numeric>
#include <optional>

#include "io/headers.hpp"

namespace gradus {
namespace {

using detail::InputFile;

constexpr std::string_view npy_signature = "\x93NUMPY";

// An array of numbers needs a few hundred bytes.
constexpr std::uint64_t longest_npy_header = 1U << 20;

// Reads the Python literals in {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class Literals {
 public:
  Literals(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(token);
  }

  void expect_end() {
    skip_spaces();
    if (!rest_.empty()) refuse("nothing");
  }

  // Calls `item` for each of a list that has commas between, and perhaps after, its items.
  template <class Item>
  void each(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool truth() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  std::uint64_t size() {
    skip_spaces();
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) refuse("a size");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // from Python 2
    return number;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    file_.reject(fmt::format("has a damaged header: it should have {} at {}", wanted,
                             detail::excerpt(rest_.substr(0, 20))));
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  const InputFile& file_;
  std::string_view rest_;
};

// What a 'descr' such as "<f4" says: a byte order, a kind and a number of bytes.
struct Descriptor {
  const detail::ElementType* type;  // of each part, if it is complex
  std::endian order;
  bool is_complex;
};

Descriptor parse_descriptor(const InputFile& file, std::string_view text) {
  std::string_view rest = text;
  const std::endian order = rest.starts_with('>')   ? std::endian::big
                            : rest.starts_with('<') ? std::endian::little
                                                    : std::endian::native;
  if (rest.find_first_of("<>|=") == 0) rest.remove_prefix(1);
  for (const std::size_t bytes : {1U, 2U, 4U, 8U, unsigned{sizeof(long double)}}) {
    for (const char kind : {'b', 'u', 'i', 'f', 'c'}) {
      const bool is_complex = kind == 'c', is_float = is_complex || kind == 'f';
      if (rest != fmt::format("{}{}", kind, is_complex ? 2 * bytes : bytes)) continue;
      const std::string name = rest == "b1" ? "bool"
                               : is_float && bytes > 8
                                   ? "long double"
                                   : fmt::format("{}{}", is_float ? 'f' : kind, 8 * bytes);
      if (const auto* type = detail::find_element_type(name)) return {type, order, is_complex};
    }
  }
  file.reject(
      fmt::format("holds elements of the type {}, which are not numbers. In Python, convert "
                  "them with astype",
                  detail::excerpt(text)));
}

std::string read_dictionary(InputFile& file) {
  const std::string start = file.read_text(npy_signature.size() + 2);
  if (!detail::starts_as_npy(start)) file.reject_format("a .npy file", start);
  const unsigned char major = start[6], minor = start[7];
  if (major < 1 || major > 3 || minor != 0) {
    file.reject(fmt::format("is a .npy file of the unknown version {}.{}", major, minor));
  }
  const std::uint64_t length = detail::from_little_endian(file.read_text(major == 1 ? 2 : 4));
  if (length > longest_npy_header) {
    file.reject(
        fmt::format("has a header of {} bytes; the limit is {}", length, longest_npy_header));
  }
  return file.read_text(length);
}

}  // namespace

bool detail::starts_as_npy(std::string_view start) { return start.starts_with(npy_signature); }

detail::NpyHeader detail::read_npy_header(InputFile& file) {
  const std::string text = read_dictionary(file);
  Literals literals(file, text);
  std::optional<Descriptor> descriptor;
  std::optional<bool> is_fortran;
  std::optional<std::vector<std::uint64_t>> sizes;
  literals.each("{", "}", [&] {
    const std::string_view key = literals.string();
    literals.expect(":");
    if (key == "descr") {
      if (literals.accept("["))
        file.reject("holds records, not numbers. Save each field by itself");
      descriptor = parse_descriptor(file, literals.string());
    } else if (key == "fortran_order") {
      is_fortran = literals.truth();
    } else if (key == "shape") {
      literals.each("(", ")", [&, &list = sizes.emplace()] { list.push_back(literals.size()); });
    } else {
      file.reject(fmt::format("has a damaged header, with the unknown key {}", excerpt(key)));
    }
  });
  literals.expect_end();
  if (!descriptor || !is_fortran || !sizes) {
    file.reject("has a damaged header, which lacks one of descr, fortran_order and shape");
  }

  // Column-major elements are the row-major ones of the array with its axes reversed.
  const std::ptrdiff_t reversed = *is_fortran ? std::ssize(*sizes) : 0;
  if (descriptor->is_complex) sizes->push_back(2);
  std::vector<std::int64_t> axes(sizes->size());
  std::iota(axes.begin(), axes.end(), 0);
  std::reverse(axes.begin(), axes.begin() + reversed);
  std::reverse(sizes->begin(), sizes->begin() + reversed);
  const StoredArray array(file, *descriptor->type, *sizes, descriptor->order);
  file.require_remaining(array.bytes());
  return {array, axes};
}

Tensor load_npy(const std::filesystem::path& path, Location where) {
  const extend::Call call("load_npy", where);
  InputFile file(path);
  const auto [array, axes] = detail::read_npy_header(file);
  return contiguous(permute(array.read(file), axes));
}

void save_npy(const Tensor& t, const std::filesystem::path& path, Location where) {
  const extend::Call call("save_npy", where);
  constexpr std::array descriptors{"|b1", "|u1", "<i8", "<f4", "<f8"};  // by DType
  const Shape shape = t.shape();
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   descriptors[static_cast<std::size_t>(t.dtype())],
                                   fmt::join(shape, ", "), shape.rank() == 1 ? "," : "");
  // With the ten bytes before it and a newline, the header fills a multiple of 64.
  header.append(63 - (10 + header.size()) % 64, ' ') += '\n';
  extend::write_file(path, [&](const extend::Append& append) {
    append(npy_signature);
    append({"\1\0", 2});
    append(detail::to_little_endian(header.size(), 2));
    append(header);
    detail::write_elements(t, append);
  });
}

}  // namespace gradus
