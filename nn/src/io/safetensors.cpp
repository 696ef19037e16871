// The safetensors format: the length of a header in eight bytes, the header as JSON, and then each
// tensor's elements, little-endian, with no gaps.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <gradus/bytes.hpp>
#include <gradus/extend.hpp>
#include <gradus/io/safetensors.hpp>
#include <new>
#include <set>
#include <tuple>

#include "io/headers.hpp"
#include "io/json.hpp"

namespace gradus {
namespace {

using detail::excerpt;
using detail::InputFile;
using detail::JsonEvent;
using detail::SafetensorsHeader;

constexpr std::uint64_t longest_json_header = 100'000'000;  // the format's own limit
constexpr std::size_t deepest_json = 16;
constexpr std::string_view metadata_key = "__metadata__";

// Gathers a header such as {"__metadata__": {"key": "text"},
//                           "name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}}.
class HeaderBuilder {
 public:
  explicit HeaderBuilder(const InputFile& file) : file_(file) {}

  void see(const JsonEvent& event) {
    if (event.path.empty()) return;
    if (event.path.size() > deepest_json) refuse(event, "is nested too deeply");
    if (event.path.size() == 1) return see_member(event);
    if (event.path[0] != metadata_key) return see_field(event);
    if (event.kind != Kind::string) refuse(event, "holds something other than text");
    if (!header_.metadata.emplace(event.path[1], event.text).second) {
      refuse(event, fmt::format("has {} twice", excerpt(event.path[1])));
    }
  }

  SafetensorsHeader finish() && { return std::move(header_); }

 private:
  using Kind = JsonEvent::Kind;

  // What has been seen of one tensor.
  struct Fields {
    const detail::ElementType* type = nullptr;
    std::vector<std::uint64_t> shape, offsets;
    std::set<std::string> seen;
  };

  void see_member(const JsonEvent& event) {
    const std::string& name = event.path[0];
    if (event.kind == Kind::end) return name == metadata_key ? void() : add_entry(event);
    if (!names_.insert(name).second) refuse(event, "comes twice");
    if (name == metadata_key && event.kind == Kind::null) return;
    if (event.kind != Kind::object) refuse(event, "is not an object");
    fields_ = {};
  }

  void see_field(const JsonEvent& event) {
    const std::string& field = event.path[1];
    const bool is_known = field == "dtype" || field == "shape" || field == "data_offsets";
    if (!is_known || event.kind == Kind::end) return;
    const bool is_item = event.path.size() > 2;
    const Kind wanted = is_item            ? Kind::whole_number
                        : field == "dtype" ? Kind::string
                                           : Kind::array;
    if (event.kind != wanted || (!is_item && !fields_.seen.insert(field).second)) {
      refuse(event, "has a wrong " + field);
    }
    if (wanted == Kind::string) fields_.type = &type_named(event);
    if (!is_item) return;
    auto& numbers = field == "shape" ? fields_.shape : fields_.offsets;
    if (numbers.size() == max_rank) {
      refuse(event, fmt::format("has more than {} numbers in its {}", max_rank, field));
    }
    numbers.push_back(event.number);
  }

  [[nodiscard]] const detail::ElementType& type_named(const JsonEvent& event) const {
    std::string name(event.text.substr(0, 10));
    for (char& letter : name) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
    if (const auto* type = detail::find_element_type(name)) return *type;
    file_.reject(fmt::format("holds {} as {}, a type that Gradus does not read",
                             excerpt(event.path[0]), excerpt(event.text)));
  }

  void add_entry(const JsonEvent& event) {
    if (fields_.seen.size() != 3 || fields_.offsets.size() != 2) {
      refuse(event, "needs a dtype, a shape and two data_offsets");
    }
    const detail::StoredArray array(file_, *fields_.type, fields_.shape, std::endian::little);
    const std::uint64_t begin = fields_.offsets[0], end = fields_.offsets[1];
    if (end < begin || end - begin != array.bytes()) {
      refuse(event, fmt::format("is {} of the shape {}, which takes {} bytes, not from {} to {}",
                                array.type->name, array.shape, array.bytes(), begin, end));
    }
    header_.entries.push_back({event.path[0], array, begin, end});
  }

  [[noreturn]] void refuse(const JsonEvent& event, std::string_view fault) const {
    file_.reject(fmt::format("has a damaged header: {} {}", excerpt(event.path[0]), fault));
  }

  const InputFile& file_;
  SafetensorsHeader header_;
  std::set<std::string> names_;
  Fields fields_;
};

SafetensorsHeader parse_header(InputFile& file) {
  const std::string start = file.read_text(detail::signature_bytes);
  if (!detail::starts_as_safetensors(start)) file.reject_format("a safetensors file", start);
  const std::uint64_t length = detail::from_little_endian(start.substr(0, 8));
  if (length > longest_json_header) {
    file.reject(
        fmt::format("has a header of {} bytes; the limit is {}", length, longest_json_header));
  }
  if (length - 1 > file.remaining()) {
    file.reject(fmt::format("is cut off within its header of {} bytes", length));
  }
  std::string json(length, '{');
  file.read(std::as_writable_bytes(std::span(json).subspan(1)));
  HeaderBuilder builder(file);
  const auto mistake =
      detail::parse_json(json, [&](const JsonEvent& event) { builder.see(event); });
  if (mistake)
    file.reject(fmt::format("has a damaged header: it is not JSON at byte {}", 7 + *mistake));
  return std::move(builder).finish();
}

// The widest elements go first, so that all are aligned for readers that map the file.
std::vector<const TensorMap::value_type*> in_file_order(const TensorMap& tensors) {
  std::vector<const TensorMap::value_type*> order;
  for (const auto& entry : tensors) {
    if (entry.first == metadata_key) extend::fail("no tensor may be named {}", metadata_key);
    if (!entry.second.defined()) extend::fail("the tensor {} is undefined", excerpt(entry.first));
    order.push_back(&entry);
  }
  std::ranges::sort(order, {}, [](const auto* entry) {
    return std::pair(8 - extend::element_size(entry->second.dtype()),
                     std::string_view(entry->first));
  });
  return order;
}

std::string json_header(std::span<const TensorMap::value_type* const> tensors,
                        const Metadata& metadata) {
  std::vector<std::string> members, texts;
  for (const auto& [key, text] : metadata) {
    texts.push_back(detail::json_string(key) + ':' + detail::json_string(text));
  }
  if (!texts.empty())
    members.push_back(fmt::format(R"("{}":{{{}}})", metadata_key, fmt::join(texts, ",")));
  std::uint64_t end = 0;
  for (const auto* entry : tensors) {
    constexpr std::array types{"BOOL", "U8", "I64", "F32", "F64"};  // by DType
    const auto& [name, t] = *entry;
    const std::uint64_t begin =
        std::exchange(end, end + t.numel() * extend::element_size(t.dtype()));
    members.push_back(fmt::format(
        R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", detail::json_string(name),
        types[static_cast<std::size_t>(t.dtype())], fmt::join(t.shape(), ","), begin, end));
  }
  std::string json = fmt::format("{{{}}}", fmt::join(members, ","));
  json.append(-json.size() % 8, ' ');
  if (json.size() > longest_json_header) {
    extend::fail("the names and the metadata take {} bytes; the limit is {}", json.size(),
                 longest_json_header);
  }
  return json;
}

}  // namespace

bool detail::starts_as_safetensors(std::string_view start) {
  const std::uint64_t length = from_little_endian(start.substr(0, 8));
  return start.size() > 8 && start[8] == '{' && length > 0 && length <= UINT32_MAX;
}

SafetensorsHeader detail::read_safetensors_header(InputFile& file) {
  SafetensorsHeader header;
  try {
    header = parse_header(file);
  } catch (const std::bad_alloc&) {
    file.reject("has a header that is too large for the memory");
  }
  std::ranges::sort(header.entries, {},
                    [](const auto& entry) { return std::tie(entry.begin, entry.end); });
  std::uint64_t end = 0;
  for (const auto& entry : header.entries) {
    if (entry.begin != end) {
      file.reject(fmt::format("has a damaged header: {} {} the data before it", excerpt(entry.name),
                              entry.begin < end ? "overlaps" : "leaves a gap after"));
    }
    end = entry.end;
  }
  file.require_remaining(end);
  return header;
}

TensorMap load_safetensors(const std::filesystem::path& path, Location where) {
  Metadata ignored;
  return load_safetensors(path, ignored, where);
}

TensorMap load_safetensors(const std::filesystem::path& path, Metadata& metadata, Location where) {
  const extend::Call call("load_safetensors", where);
  InputFile file(path);
  SafetensorsHeader header = detail::read_safetensors_header(file);
  TensorMap tensors;
  for (auto& entry : header.entries) tensors.emplace(std::move(entry.name), entry.array.read(file));
  metadata = std::move(header.metadata);
  return tensors;
}

void save_safetensors(const TensorMap& tensors, const std::filesystem::path& path,
                      const Metadata& metadata, Location where) {
  const extend::Call call("save_safetensors", where);
  const auto order = in_file_order(tensors);
  const std::string json = json_header(order, metadata);
  extend::write_file(path, [&](const extend::Append& append) {
    append(detail::to_little_endian(json.size(), 8));
    append(json);
    for (const auto* entry : order) detail::write_elements(entry->second, append);
  });
}

}  // namespace gradus
