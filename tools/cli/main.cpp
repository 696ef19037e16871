// The `gradus` command's arguments. Only this file sees CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "commands.hpp"

namespace gradus::cli {
namespace {

// CLI11 would take -x^2 for an option and split [1,2] at its commas, so these go behind a space.
std::string shielded(const std::string& word) {
  const bool is_long_option =
      word.starts_with("--") &&
      word.find_first_not_of("-abcdefghijklmnopqrstuvwxyz") == word.find('=');
  const bool is_option = is_long_option || word == "-h" || word == "-o";
  return word.find_first_of("-[") == 0 && !is_option ? ' ' + word : word;
}

std::string unshielded(const std::string& word) {
  return word.starts_with(" -") || word.starts_with(" [") ? word.substr(1) : word;
}

CLI::App* add_formula_command(CLI::App& app, Request& request, const char* name,
                              const char* purpose) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("expression", request.expression, "Such as 'tanh(w*x + b)', in quotes")
      ->transform(unshielded)
      ->required();
  command->add_option("values", request.values, "Such as w=0.5 x=2 b=-1")->transform(unshielded);
  return command;
}

// `words` are in reverse order, as CLI11 wants them.
int run(std::vector<std::string> words) {
  CLI::App app("Gradus: see the derivatives of a formula worked out, and check them.", "gradus");
  app.set_version_flag("--version", "gradus " GRADUS_VERSION);
  app.footer(expression_help());
  app.require_subcommand(0, 1);

  Request request;
  CLI::App* explain =
      add_formula_command(app, request, "explain", "Show the backward sweep, step by step");
  explain->add_option("--html", request.file, "Also write a page that steps through the graph")
      ->type_name("FILE");
  explain->add_flag("--step", request.by_step, "Wait for a key before each step");
  const CLI::App* check =
      add_formula_command(app, request, "check", "Compare the gradients with finite differences");
  CLI::App* graph = add_formula_command(app, request, "graph", "Print the graph as dot text");
  graph->add_option("-o,--output", request.file, "Write a .svg, .png, .pdf or .dot file instead")
      ->type_name("FILE");

  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? status_ok : status_mistake;
  }
  if (explain->parsed()) return run_explain(request);
  if (check->parsed()) return run_check(request);
  if (graph->parsed()) return run_graph(request);
  std::cerr << app.help();
  return status_mistake;
}

}  // namespace
}  // namespace gradus::cli

int main(int count, char** arguments) {
  using namespace gradus::cli;
  try {
    std::vector<std::string> words;
    for (int i = count - 1; i > 0; --i) words.push_back(shielded(arguments[i]));
    const int status = run(std::move(words));
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write the output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "gradus: " << error.what() << '\n';
    return status_mistake;
  }
}
