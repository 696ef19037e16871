// Tensors and models in .npy and safetensors files.
#include "support/files.hpp"

#include <sys/wait.h>

#include <csignal>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <gradus/text_files.hpp>

#include "nn/full_disk.hpp"
#include "support/check.hpp"

using namespace gradus;
using namespace gradus::test;
using namespace std::string_literals;

namespace {

std::string length_of(const std::string& header, std::size_t bytes) {
  std::string digits(bytes, '\0');
  for (std::size_t i = 0; i < bytes; ++i) digits[i] = static_cast<char>(header.size() >> (8 * i));
  return digits;
}

std::string npy_file(const std::string& header, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + length_of(header, version == 1 ? 2 : 4) + header + data;
}

std::string npy_header(const char* descr, const char* shape, const char* fortran = "False") {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", descr, fortran,
                     shape);
}

Tensor from_npy(const std::string& bytes) {
  const TemporaryFolder folder;
  return load_npy(folder.put("sample.npy", bytes));
}

Tensor npy_pair(const char* descr, const std::string& data) {
  return from_npy(npy_file(npy_header(descr, "(2,)"), data));
}

std::vector<Tensor> tensors_of_every_form() {
  const Tensor x = randn({4, 3});
  return {x,
          transpose(x),
          slice(x, 1, 1, 3),
          variable(x) * 2,
          x.to(f64),
          x > 0,
          tensor(7, u8),
          tensor({INT64_MIN, INT64_MAX}, i64),
          zeros({3, 0}),
          ones({1, 1, 1, 1, 1, 1, 1, 2}),
          tensor({not_a_number, -infinity})};
}

}  // namespace

TEST_CASE("load_npy reads every type of number in either byte order") {
  CHECK(equal(npy_pair("|b1", "\0\2"s), tensor({0, 1}, boolean)));
  CHECK(equal(npy_pair("|u1", "\1\xFF"), tensor({1, 255}, u8)));
  CHECK(equal(npy_pair("|i1", "\1\xFF"), tensor({1, -1}, i64)));
  CHECK(equal(npy_pair("<u2", "\1\2\xFF\xFF"), tensor({513, 65535}, i64)));
  CHECK(equal(npy_pair(">i2", "\1\2\xFF\xFE"), tensor({258, -2}, i64)));
  CHECK(equal(npy_pair("<u4", "\xFF\xFF\xFF\xFF\1\0\0\0"s), tensor({4294967295, 1}, i64)));
  CHECK(equal(npy_pair(">f4", "\xBF\xC0\0\0\x7F\x80\0\0"s), tensor({-1.5, infinity})));
  CHECK(equal(npy_pair("<f2", "\1\0\xFF\xFB"s), tensor({0x1p-24, -65504})));
  CHECK(equal(npy_pair("<f2", "\0\xFC\1\x7C"s), tensor({-infinity, not_a_number})));
  CHECK(equal(from_npy(npy_file(npy_header(">c8", "()"), "\x3F\x80\0\0\xC0\0\0\0"s)),
              tensor({1, -2})));
  CHECK_ERROR(npy_pair("<u8", std::string(16, '\xFF')), "sample.npy", "u64", "too large for i64");
}

TEST_CASE("load_npy reads every version, and Fortran's order") {
  const char version = GENERATE(1, 2, 3);
  const std::string bytes = npy_file(npy_header("|u1", "(2, 3)", "True"), "\1\2\3\4\5\6", version);
  CHECK(equal(from_npy(bytes), tensor({{1, 3, 5}, {2, 4, 6}}, u8)));
  const std::string other_style = R"({"shape":(1L,),"fortran_order":False,"descr":"u1"})";
  CHECK(equal(from_npy(npy_file(other_style, "\7", version)), tensor({7}, u8)));
}

TEST_CASE("save_npy writes what NumPy does, and any tensor comes back") {
  const TemporaryFolder folder;
  save_npy(tensor({1, 2}, u8), folder / "a");
  std::string header = npy_header("|u1", "(2,)");
  header.insert(header.size() - 1, 118 - header.size(), ' ');
  CHECK(content_of(folder / "a") == npy_file(header, "\1\2"));
  for (const Tensor& t : tensors_of_every_form()) {
    save_npy(t, folder / "a");
    CHECK(equal(load_npy(folder / "a"), t));
  }
}

TEST_CASE("load_npy refuses what is not a whole array of numbers") {
  const std::string whole = npy_file(npy_header("<i2", "(2,)"), "abcd");
  for (std::size_t end = 0; end < whole.size(); ++end) {
    CHECK_ERROR(from_npy(whole.substr(0, end)), "load_npy", "sample.npy", "cut off", "files.cpp");
  }
  const auto with_shape = [](const char* shape) {
    return from_npy(npy_file(npy_header("<f8", shape), ""));
  };
  CHECK_ERROR(from_npy(whole + "e"), "too long");
  CHECK_ERROR(with_shape("(1000000, 1000000)"), "8000000000000 bytes", "has 0");
  CHECK_ERROR(with_shape("(18446744073709551615, 0)"), "too large");
  CHECK_ERROR(with_shape("(-1,)"), "damaged header", "a size");
  CHECK_ERROR(with_shape("(0, 0, 0, 0, 0, 0, 0, 0, 0)"), "9 axes");
  CHECK_ERROR(npy_pair("|O", ""), "|O", "not numbers");
  CHECK_ERROR(from_npy(npy_file("{'descr': [('x', '<f4')]}", "")), "records");
  CHECK_ERROR(from_npy(npy_file("{'descr': '<f4'}", "")), "lacks");
  CHECK_ERROR(from_npy(npy_file("{}", "", 4)), "version 4.0");
  CHECK_ERROR(from_npy("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), "4294967295 bytes", "limit");
  CHECK_ERROR(from_npy("PK\3\4 and so on"), "zip archive", "numpy.save");
}

TEST_CASE("a save that fails or is killed half-way leaves the earlier file, and nothing else") {
  const TemporaryFolder folder;
  const auto path = folder.put("a", "earlier");

  const auto on_full_disk = [](const std::function<void()>& save, std::string_view name) {
    const FullDisk full;
    return throws(save, {name, "too large"});
  };
  CHECK(on_full_disk([&] { save_npy(zeros({5000}), path); }, "save_npy"));
  CHECK(on_full_disk([&] { nn::write_svg(nn::MLP({9, 9}), path); }, "write_svg"));
#ifdef GRADUS_HAS_JSON
  CHECK(on_full_disk([&] { nn::save(nn::Linear(20, 20), path); }, "save"));
#endif
  CHECK(folder.file_count() == 1);

  const pid_t child = fork();
  if (child == 0) {
    extend::write_file(path, [](const extend::Append& append) {
      append(std::string(100000, 'x'));
      std::raise(SIGKILL);
    });
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WTERMSIG(status) == SIGKILL);
  CHECK(content_of(path) == "earlier");
  CHECK_ERROR(save_npy(ones({2}), folder / "no/a"), "no/a", "No such file");
  CHECK_ERROR(save_npy(ones({2}), "/dev/full"), "No space");
}

#ifdef GRADUS_HAS_JSON

namespace {

std::string safetensors_file(const std::string& header, const std::string& data) {
  return length_of(header, 8) + header + data;
}

TensorMap from_safetensors(const std::string& header, const std::string& data = "") {
  const TemporaryFolder folder;
  return load_safetensors(folder.put("sample", safetensors_file(header, data)));
}

std::string member(const char* name, const char* dtype, const char* shape, int begin, int end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, dtype,
                     shape, begin, end);
}

struct TiedWithin : nn::Module {
  Tensor in = parameter("in", ones({2})), out = parameter("out", in);
  Tensor seen = buffer("seen", zeros({})), count = buffer("count", seen);
};

struct TiedPair : nn::Module {
  nn::Linear first = child("first", nn::Linear(2, 2, {.bias = false}));
  nn::Linear second = child("second", first, {.tied = true});
};

}  // namespace

TEST_CASE("load_safetensors widens the narrow types") {
  const auto pair = [](const char* dtype, const std::string& data) {
    return from_safetensors('{' + member("x", dtype, "[2]", 0, data.size()) + '}', data).at("x");
  };
  CHECK(equal(pair("BF16", "\xC0\xBF\x80\x7F"), tensor({-1.5, infinity})));
  CHECK(equal(pair("F16", "\0\x3C\0\x04"s), tensor({1, 0x1p-14})));
  CHECK(equal(pair("F8_E4M3", "\x7E\x81"), tensor({448, -0x1p-9})));
  CHECK(equal(pair("F8_E5M2", "\x7B\xFC"), tensor({57344, -infinity})));
  CHECK(equal(pair("I32", "\xFE\xFF\xFF\xFF\0\1\0\0"s), tensor({-2, 256}, i64)));
  CHECK_ERROR(pair("F4", "a"), "\"x\"", "F4");
}

TEST_CASE("safetensors keep any tensor, name and metadata") {
  const TemporaryFolder folder;
  save_safetensors({{"a", tensor({1, 2}, u8)}, {"b", tensor(-1.5)}}, folder / "a", {{"k", "v"}});
  const std::string header = R"({"__metadata__":{"k":"v"},)" + member("b", "F32", "[]", 0, 4) +
                             ',' + member("a", "U8", "[2]", 4, 6) + "}      ";
  CHECK(content_of(folder / "a") == safetensors_file(header, "\0\0\xC0\xBF\1\2"s));

  const std::string odd = "\"<b>{|\n层\0\\"s;
  TensorMap saved;
  for (const Tensor& t : tensors_of_every_form()) saved[odd + std::to_string(saved.size())] = t;
  save_safetensors(saved, folder / "a", {{odd, odd}, {"", ""}});
  Metadata metadata;
  const TensorMap loaded = load_safetensors(folder / "a", metadata);
  CHECK(metadata == Metadata{{odd, odd}, {"", ""}});
  CHECK(loaded.size() == saved.size());
  for (const auto& [name, t] : saved) CHECK(equal(loaded.at(name), t));

  CHECK_ERROR(save_safetensors({{"\xFF", ones({})}}, folder / "b"), "UTF-8");
  CHECK_ERROR(save_safetensors({{"__metadata__", ones({})}}, folder / "b"), "__metadata__");
  CHECK_ERROR(save_safetensors({{"w", Tensor()}}, folder / "b"), "\"w\"", "undefined");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("load_safetensors refuses a header that is not true") {
  const TemporaryFolder folder;
  const std::string x = member("x", "U8", "[2]", 0, 2),
                    whole = safetensors_file('{' + x + '}', "ab");
  for (std::size_t end = 0; end < whole.size(); ++end) {
    CHECK_ERROR(load_safetensors(folder.put("sample", whole.substr(0, end))), "sample", "cut off");
  }
  const auto with = [&](const std::string& more) {
    return from_safetensors('{' + x + ',' + more + '}', "abcd");
  };
  CHECK(with(R"("__metadata__":null,)" + member("y", "U8", "[2]", 2, 4)).size() == 2);
  CHECK_ERROR(with(x), "\"x\"", "twice");
  CHECK_ERROR(with(member("y", "U8", "[3]", 1, 4)), "\"y\"", "overlaps");
  CHECK_ERROR(with(member("y", "U8", "[1]", 3, 4)), "\"y\"", "gap");
  CHECK_ERROR(with(member("y", "U8", "[1]", 2, 3)), "too long");
  CHECK_ERROR(with(member("y", "F32", "[2]", 2, 4)), "\"y\"", "8 bytes");
  CHECK_ERROR(with(member("y", "U8", "[2000000000]", 2, 2000000002)), "2000000002 bytes", "has 4");
  CHECK_ERROR(with(member("y", "U8", "[4294967296,4294967296]", 2, 2)), "too large");
  for (const char* shape : {"[-2]", "[2.0]", "[[2]]", "2", "{}"}) {
    CHECK_ERROR(with(member("y", "U8", shape, 2, 4)), "\"y\"", "wrong shape");
  }
  CHECK_ERROR(with(R"("y":{})"), "needs a dtype");
  CHECK_ERROR(with(R"("y":{"more":)" + std::string(100000, '[')), "too deeply");
  CHECK_ERROR(with(R"("__metadata__":{"epoch":3})"), "other than text");
  CHECK_ERROR(with("oops"), "not JSON at byte 61");
  CHECK_ERROR(load_safetensors(folder.put("a", "\0\0\0\x40\0\0\0\0{"s)), "limit is 100000000");
  CHECK_ERROR(load_safetensors(folder.put("a", "PK\3\4 model.pt")), "torch.save", "save_file");
}

TEST_CASE("list_tensors tells a format by its content") {
  const TemporaryFolder folder;
  const auto describe = [&](const std::string& bytes) {
    CHECK(is_tensor_file(folder.put("a.csv", bytes)));
    const auto [format, tensors, metadata] = list_tensors(folder / "a.csv");
    std::string text = format;
    for (const auto& [name, type, dtype, shape, size] : tensors) {
      text += fmt::format(" {}:{} {} {} {}", name, type, dtype, shape, size);
    }
    return metadata.empty() ? text : text + ' ' + metadata.at("k");
  };
  const std::string header = R"({"__metadata__":{"k":"v"},)" + member("b", "BF16", "[1]", 0, 2) +
                             ',' + member("a", "I8", "[]", 2, 3) + '}';
  CHECK(describe(safetensors_file(header, "abc")) ==
        "safetensors a:i8 i64 [] 1 b:bf16 f32 [1] 2 v");
  CHECK(describe(npy_file(npy_header("<i2", "(1, 2)", "True"), "abcd")) == "npy :i16 i64 [1, 2] 4");
  CHECK(describe("\0\0\x08\1\0\0\1\0"s + std::string(256, '{')) == "IDX :u8 u8 [256] 256");
  CHECK(describe("\0\0\x08\2\0\0\0\0{\0\0\0"s) == "IDX :u8 u8 [0, 2063597568] 0");
  CHECK_FALSE(is_tensor_file(folder.put("a.npy", "x,y,zed,{w}\n1,2,3,4\n")));
  CHECK_ERROR(list_tensors(folder / "a.npy"), "list_tensors", "a.npy", "x,y,zed");
}

TEST_CASE("a model loads into another of its kind, which a compiled function sees") {
  const TemporaryFolder folder;
  const auto make = [] { return nn::Sequential(nn::Linear(3, 4), nn::BatchNorm1d(4)); };
  const nn::Sequential trained = make(), fresh = make();
  const Tensor x = randn({5, 3});
  trained(x);
  trained.eval();
  fresh.eval();
  const NoGrad no_grad;
  const auto compiled = compile([&](const Tensor& input) { return fresh(input); });
  CHECK_FALSE(near(compiled(x), trained(x), 1e-3));
  nn::save(trained, folder / "a", {{"classes", "a,b"}});
  CHECK(nn::load(fresh, folder / "a").metadata.at("classes") == "a,b");
  CHECK(equal(fresh(x), trained(x)));
  CHECK(near(compiled(x), trained(x), 1e-6));
  CHECK(equal(load_safetensors(folder / "a").at("1.num_batches_tracked"), tensor(1, i64)));
  fresh.to(f64);
  nn::load(fresh, folder / "a");
  CHECK(equal(fresh.parameters()[0], trained.parameters()[0].to(f64)));
}

TEST_CASE("a load lists every misfit, and changes nothing") {
  const nn::MLP model({2, 3, 1}, nn::ReLU{});
  const TensorMap before = nn::state_dict(model);
  TensorMap values{{"0.weight", ones({3, 2})},
                   {"0.bias", ones({4})},
                   {"2.weight", ones({1, 3}, i64)},
                   {"extra", ones({})}};
  CHECK_ERROR(nn::load_state_dict(model, values), "\"0.bias\" was saved as f32 [4], but is f32 [3]",
              "\"2.weight\" was saved as i64", "\"2.bias\" was not saved", "\"extra\"",
              "files.cpp");
  CHECK_ERROR(nn::load_state_dict(model, values, {.strict = false}), "0.bias");
  for (const auto& [name, t] : model.named_parameters()) CHECK(equal(t, before.at(name)));

  values.erase("0.bias");
  values.erase("2.weight");
  const nn::LoadResult result = nn::load_state_dict(model, values, {.strict = false});
  CHECK(result.missing_keys == std::vector<std::string>{"0.bias", "2.weight", "2.bias"});
  CHECK(result.unexpected_keys == std::vector<std::string>{"extra"});
  CHECK(equal(model.parameters()[0], ones({3, 2})));
  CHECK_FALSE(equal(before.at("0.weight"), ones({3, 2})));
}

TEST_CASE("a tied weight is saved under each name, and loads from any") {
  const TiedPair model;
  CHECK(nn::state_dict(model).size() == 2);
  nn::load_state_dict(model, {{"second.weight", eye(2)}});
  CHECK(equal(model.first.weight, eye(2)));
  CHECK_ERROR(nn::load_state_dict(model, {{"first.weight", eye(2)}, {"second.weight", -eye(2)}}),
              "tied", "differ");

  const TiedWithin layer;
  const nn::Sequential outer(layer);
  const TensorMap saved{{"0.in", tensor({3, 4})},
                        {"0.out", tensor({3, 4})},
                        {"0.seen", tensor(5)},
                        {"0.count", tensor(5)}};
  nn::load_state_dict(outer, saved);
  const TensorMap again = nn::state_dict(outer);
  CHECK(again.size() == 4);
  for (const auto& [name, value] : saved) CHECK(equal(again.at(name), value));
  nn::load_state_dict(layer, {{"out", tensor({6, 7})}, {"count", tensor(8)}});
  CHECK(equal(layer.in + layer.seen, {14, 15}));
}

#else

TEST_CASE("safetensors name the package that they lack") {
  CHECK_ERROR(save_safetensors({{"x", ones({})}}, "a"), "nlohmann-json3-dev");
}

#endif
