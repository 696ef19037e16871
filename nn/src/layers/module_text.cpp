// Modules as text.
#include <cxxabi.h>

#include <cstdlib>
#include <gradus/nn/module.hpp>
#include <memory>
#include <typeinfo>

namespace gradus::nn {
namespace {

std::string demangled_name(const std::type_info& type) {
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr));
  return name ? name.get() : type.name();
}

void append_tree(const Module& module, const std::string& indent, std::string& text) {
  text += module.describe();
  for (const auto& [name, child] : module.named_children()) {
    text += fmt::format("\n{}  {}: ", indent, name);
    append_tree(*child, indent + "  ", text);
  }
}

}  // namespace

std::string Module::describe() const {
  // Namespaces are left out, but not those in a template's arguments.
  const std::string name = demangled_name(typeid(*this));
  const std::size_t colons = name.rfind("::", name.ends_with('>') ? name.find('<') : name.size());
  return colons == std::string::npos ? name : name.substr(colons + 2);
}

std::string to_string(const Module& module) {
  std::string text;
  append_tree(module, "", text);
  return text;
}

}  // namespace gradus::nn
