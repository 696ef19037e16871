// Getting data in: minibatches and IDX files.
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <ranges>
#include <vector>

#include "support/check.hpp"
#include "support/files.hpp"

using namespace gradus;
using namespace gradus::test;
namespace fs = std::filesystem;

namespace {

using Numbers = std::vector<std::int64_t>;

static_assert(std::ranges::input_range<const nn::DataLoader>);

// Row i of the inputs is [2i, 2i + 1], and its target is i.
nn::DataLoader numbered_rows(int rows, nn::DataLoaderOptions options) {
  return {reshape(arange(2 * rows, f32), {rows, 2}), arange(rows), options};
}

struct Pass {
  Numbers sizes, rows;
};

Pass one_pass(const nn::DataLoader& loader) {
  Pass pass;
  for (const auto& [x, y] : loader) {
    CHECK(equal(x, stack({2 * y, 2 * y + 1}, 1).to(f32)));
    pass.sizes.push_back(y.numel());
    for (const std::int64_t row : y.to_vector<std::int64_t>()) pass.rows.push_back(row);
  }
  CHECK(std::ssize(pass.sizes) == loader.size());
  return pass;
}

}  // namespace

TEST_CASE("minibatches cover the rows in order") {
  const Pass pass = one_pass(numbered_rows(7, {.batch_size = 3}));
  CHECK(pass.sizes == Numbers{3, 3, 1});
  CHECK(pass.rows == Numbers{0, 1, 2, 3, 4, 5, 6});
  CHECK(one_pass(numbered_rows(7, {.batch_size = 3, .drop_last = true})).sizes == Numbers{3, 3});
  CHECK(one_pass(numbered_rows(6, {.batch_size = 3})).sizes == Numbers{3, 3});
  CHECK(one_pass(numbered_rows(2, {.batch_size = INT64_MAX})).sizes == Numbers{2});
  CHECK(one_pass(numbered_rows(0, {.shuffle = true})).sizes.empty());
}

TEST_CASE("shuffled minibatches take a new order in each pass, which the seed fixes") {
  const nn::DataLoader loader = numbered_rows(50, {.batch_size = 8, .shuffle = true});
  manual_seed(3);
  const Numbers first = one_pass(loader).rows, second = one_pass(loader).rows;
  CHECK(first != second);
  CHECK(std::ranges::is_permutation(first, arange(50).to_vector<std::int64_t>()));
  CHECK(std::ranges::is_permutation(first, second));
  manual_seed(3);
  CHECK(one_pass(loader).rows == first);
}

TEST_CASE("minibatches need matching rows and a positive size") {
  CHECK_ERROR(nn::DataLoader(ones({3, 2}), ones({4})), "DataLoader", "[3, 2]", "[4]", "data.cpp");
  CHECK_ERROR(nn::DataLoader(tensor(1), tensor(1)), "rows");
  CHECK_ERROR(numbered_rows(3, {.batch_size = 0}), "batch_size", "0");
}

#ifdef GRADUS_HAS_ZLIB

namespace {

using Bytes = std::vector<std::uint8_t>;

Bytes operator+(Bytes bytes, const Bytes& more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
  return bytes;
}

Bytes little_endian(std::size_t value, int count) {
  Bytes bytes;
  for (int i = 0; i < count; ++i) bytes.push_back(static_cast<std::uint8_t>(value >> (8 * i)));
  return bytes;
}

Bytes header(std::uint8_t type, const std::vector<std::uint32_t>& sizes) {
  Bytes bytes{0, 0, type, static_cast<std::uint8_t>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    const Bytes digits = little_endian(size, 4);
    bytes.insert(bytes.end(), digits.rbegin(), digits.rend());
  }
  return bytes;
}

// A gzip stream of one uncompressed block.
Bytes gzipped(const Bytes& data) {
  std::uint32_t crc = ~0U;
  for (const std::uint8_t byte : data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  return Bytes{0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 1} + little_endian(data.size(), 2) +
         little_endian(~data.size(), 2) + data + little_endian(~crc, 4) +
         little_endian(data.size(), 4);
}

Tensor load(const Bytes& bytes, const char* name = "sample.idx") {
  const TemporaryFolder folder;
  return load_idx(folder.put(name, std::string(bytes.begin(), bytes.end())));
}

}  // namespace

TEST_CASE("load_idx reads every element type") {
  CHECK(equal(load(header(0x08, {2, 1}) + Bytes{1, 255}), tensor({{1}, {255}}, u8)));
  CHECK(equal(load(header(0x09, {2}) + Bytes{1, 255}), tensor({1, -1}, i64)));
  CHECK(equal(load(header(0x0B, {2}) + Bytes{1, 2, 255, 254}), tensor({258, -2}, i64)));
  CHECK(equal(load(header(0x0C, {1}) + Bytes{0x80, 0, 0, 1}), tensor({-2147483647}, i64)));
  CHECK(equal(load(header(0x0D, {1}) + Bytes{0xBF, 0xC0, 0, 0}), tensor({-1.5}, f32)));
  CHECK(equal(load(header(0x0E, {}) + Bytes{0x3F, 0xB9, 0x99, 0x99, 0x99, 0x99, 0x99, 0x9A}),
              tensor(0.1, f64)));
  CHECK(equal(load(header(0x08, {3, 0})), zeros({3, 0}, u8)));
}

TEST_CASE("load_idx finds out by itself whether a file is gzipped") {
  const Bytes plain = header(0x08, {2, 256}) + Bytes(256, 7) + Bytes(256, 200);
  const Bytes from_python_gzip{0x1f, 0x8b, 0x08, 0x00, 0x00, 0x00, 0x00, 0x00, 0x02, 0x03,
                               0x63, 0x60, 0xe0, 0x60, 0x62, 0x60, 0x60, 0x00, 0x62, 0x46,
                               0x06, 0xf6, 0x11, 0x0e, 0x4e, 0x8c, 0x70, 0x00, 0x00, 0x3f,
                               0x23, 0xca, 0xda, 0x0c, 0x02, 0x00, 0x00};
  const Tensor want = stack({full({256}, 7, u8), full({256}, 200, u8)});
  for (const char* name : {"sample", "sample.gz"}) {
    CHECK(equal(load(plain, name), want));
    CHECK(equal(load(from_python_gzip, name), want));
  }
  const Bytes joined = gzipped(header(0x08, {3}) + Bytes{1}) + gzipped({2, 3});
  CHECK(equal(load(joined), {1, 2, 3}));
}

TEST_CASE("load_idx refuses a file that is cut off at any byte") {
  const Bytes plain = header(0x0B, {2, 2}) + Bytes(8, 1);
  for (const Bytes& whole : {plain, gzipped(plain)}) {
    for (auto end = whole.begin(); end != whole.end(); ++end) {
      CAPTURE(whole.size(), end - whole.begin());
      CHECK_ERROR(load({whole.begin(), end}), "load_idx", "sample.idx", "cut off", "data.cpp");
    }
  }
}

TEST_CASE("load_idx refuses a header that is not true") {
  const bool gzip = GENERATE(false, true);
  const auto read = [&](const Bytes& bytes) { return load(gzip ? gzipped(bytes) : bytes); };
  CHECK_ERROR(read(header(0x0E, {1000000, 1000000}) + Bytes(3)), "8000000000000 bytes", "has 3");
  CHECK_ERROR(read(header(0x08, {~0U, ~0U, ~0U})), "sample.idx", "4294967295", "too large");
  CHECK_ERROR(read(header(0x08, {2}) + Bytes(3)), "too long");
  CHECK_ERROR(read(header(0x08, std::vector<std::uint32_t>(9, 1)) + Bytes(1)), "9 axes");
  CHECK_ERROR(read(header(0x0A, {1}) + Bytes(1)), "not an IDX file", "0x0a");
  CHECK_ERROR(read({'a', ',', 'b', '\n'}), "not an IDX file");
}

TEST_CASE("load_idx refuses a damaged gzip stream") {
  Bytes flipped = gzipped(header(0x08, {4}) + Bytes{1, 2, 3, 4});
  flipped[flipped.size() - 9] ^= 1;
  CHECK_ERROR(load(flipped), "corrupt");

  // The trailer is forged to agree with a header that promises 4 GB.
  Bytes forged = gzipped(header(0x08, {4000000000}) + Bytes(1 << 15));
  forged.resize(forged.size() - 4);
  CHECK_ERROR(load(forged + little_endian(4000000008, 4)), "corrupt");
}

TEST_CASE("load_idx names a file that it cannot open") {
  CHECK_ERROR(load_idx("no/such.idx"), "load_idx", "no/such.idx", "No such file", "data.cpp");
  CHECK_ERROR(load_idx(fs::temp_directory_path()), "directory");
}

#else

TEST_CASE("load_idx names the package that a gzipped file needs") {
  const TemporaryFolder folder;
  CHECK_ERROR(load_idx(folder.put("images.gz", "\x1F\x8B")), "load_idx", "zlib1g-dev");
}

#endif
