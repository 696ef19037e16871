// The only file that includes nlohmann-json, which is slow to compile.
#include "io/json.hpp"

#include <gradus/extend.hpp>

#include "io/input_file.hpp"

#ifdef GRADUS_HAS_JSON

#include <nlohmann/json.hpp>
#include <vector>

namespace gradus::detail {
namespace {

using Json = nlohmann::json;

// The members that Json::sax_parse calls. Each returns whether to go on.
struct JsonListener {
  using Kind = JsonEvent::Kind;

  bool null() { return tell(Kind::null); }
  bool boolean(bool /*value*/) { return tell(Kind::other); }
  bool number_integer(std::int64_t /*negative*/) { return tell(Kind::other); }
  bool number_unsigned(std::uint64_t value) { return tell(Kind::whole_number, {}, value); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return tell(Kind::other); }
  bool string(const std::string& text) { return tell(Kind::string, text); }
  bool binary(const Json::binary_t& /*bytes*/) { return tell(Kind::other); }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    path.back() = std::move(name);
    return true;
  }
  bool parse_error(std::size_t place, const std::string& /*token*/,
                   const Json::exception& /*error*/) {
    mistake = place;
    return false;
  }

  bool tell(Kind kind, std::string_view text = {}, std::uint64_t number = 0) {
    visit({kind, path, text, number});
    return true;
  }
  bool open(Kind kind) {
    tell(kind);
    path.emplace_back();
    return true;
  }
  bool close() {
    path.pop_back();
    return tell(Kind::end);
  }

  const std::function<void(const JsonEvent&)>& visit;
  std::vector<std::string> path{};
  std::optional<std::size_t> mistake{};
};

}  // namespace

std::optional<std::size_t> parse_json(std::string_view json,
                                      const std::function<void(const JsonEvent&)>& visit) {
  JsonListener listener{visit};
  Json::sax_parse(json.begin(), json.end(), &listener);
  return listener.mistake;
}

std::string json_string(const std::string& text) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    extend::fail("names and metadata must be UTF-8, but {} is not", excerpt(text));
  }
}

}  // namespace gradus::detail

#else

namespace gradus::detail {

[[noreturn]] static void lack_json() {
  extend::fail(
      "this needs nlohmann-json: install it (nlohmann-json3-dev on Debian) and rebuild Gradus");
}

std::optional<std::size_t> parse_json(std::string_view /*json*/,
                                      const std::function<void(const JsonEvent&)>& /*visit*/) {
  lack_json();
}

std::string json_string(const std::string& /*text*/) { lack_json(); }

}  // namespace gradus::detail

#endif
