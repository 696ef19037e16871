// The `gradus` command's arguments. Only this file sees CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>

#include "commands.hpp"
#include "table_commands.hpp"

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

// An option that takes one of some words, each of which stands for a value.
template <class T>
void add_choice(CLI::App& command, const char* name, std::optional<T>& value,
                const std::map<std::string, T>& meanings, const char* purpose) {
  std::vector<std::string> words;
  for (const auto& entry : meanings) words.push_back(entry.first);
  const auto choose = [&value, meanings](const std::string& word) { value = meanings.at(word); };
  command.add_option_function<std::string>(name, choose, purpose)
      ->check(CLI::IsMember(words).description(""))
      ->type_name(CLI::detail::join(words, "|"));
}

// CLI11 would read 010 as octal, and -1 as the largest unsigned number.
template <class T>
T read_value(const char* name, const std::string& word) {
  const std::string text = unshielded(word);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || *end != '\0') throw CLI::ConversionError(text, name);
  return value;
}

template <class T>
void add_number(CLI::App& command, const char* name, auto& value, const char* purpose) {
  const auto read = [name, &value](const std::string& word) { value = read_value<T>(name, word); };
  command.add_option_function<std::string>(name, read, purpose)->type_name("N");
}

CLI::Option* add_text(CLI::App& command, const char* name, auto& value, const char* kind,
                      const char* purpose) {
  return command.add_option(name, value, purpose)
      ->transform(unshielded)
      ->type_name(kind)
      ->allow_extra_args(false);
}

void add_csv_options(CLI::App& command, CsvOptions& csv) {
  add_choice(command, "--separator", csv.separator,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}},
             "What stands between the cells");
  add_choice(command, "--decimal", csv.decimal, {{"point", '.'}, {"comma", ','}},
             "The decimal mark");
  add_choice(command, "--header", csv.header, {{"yes", true}, {"no", false}},
             "Whether the first row has names");
}

CLI::App* add_train_command(CLI::App& app, TableRequest& request) {
  CLI::App& train = *app.add_subcommand("train", "Train a network to predict a column of a table");
  nn::TableOptions& options = request.options;
  add_text(train, "table", request.table, "FILE", "A CSV file")->required();
  add_text(train, "--target", request.target, "COLUMN", "What to predict")->required();
  add_text(train, "-o,--output", request.model, "FILE", "Where to save the model")->required();
  add_text(train, "--report", request.report, "FILE", "Also write an HTML page on the run");
  train.add_flag("--resume", request.resumes,
                 "Go on from the checkpoint of a run that was stopped");
  add_choice(train, "--task", options.task,
             {{"classification", nn::Task::classification}, {"regression", nn::Task::regression}},
             "Overrule the choice of task");
  add_text(train, "--ignore", options.ignore, "COLUMN", "Leave a column out; may be repeated");
  add_text(train, "--keep", options.keep, "COLUMN", "Use a column that would be left out");
  add_text(train, "--categorical", options.categorical, "COLUMN",
           "Take a column's numbers as names");
  const auto read_layers = [&options](const std::string& list) {
    options.layers.emplace();
    if (list == "none") return;
    for (const std::string& width : CLI::detail::split(list, ',')) {
      options.layers->push_back(
          read_value<std::int64_t>("--layers", CLI::detail::trim_copy(width)));
    }
  };
  train
      .add_option_function<std::string>("--layers", read_layers,
                                        "The hidden widths, such as 64,64, or none")
      ->type_name("LIST");
  add_text(train, "--activation", options.activation, "NAME",
           "relu, silu, gelu, elu, selu, mish, tanh or sigmoid")
      ->capture_default_str();
  add_text(train, "--optimizer", options.optimizer, "NAME", "adamw, adam, sgd, rmsprop or adagrad")
      ->capture_default_str();
  add_number<double>(train, "--lr", options.lr, "The learning rate at the start");
  add_number<std::int64_t>(train, "--batch-size", options.batch_size, "The rows in one step");
  add_number<std::int64_t>(train, "--epochs", options.epochs, "The most passes over the rows");
  add_number<std::uint64_t>(train, "--seed", request.seed,
                            "Fixes the held-out rows and the starting weights");
  add_csv_options(train, request.csv);
  return &train;
}

// `words` are in reverse order, as CLI11 wants them.
int run(std::vector<std::string> words) {
  CLI::App app("Gradus: see the derivatives of a formula, or train a network on a table.",
               "gradus");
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

  TableRequest tables;
  const CLI::App* train = add_train_command(app, tables);
  CLI::App* predict = app.add_subcommand("predict", "Print a model's answers for a table, as CSV");
  add_text(*predict, "model", tables.model, "FILE", "From gradus train")->required();
  add_text(*predict, "table", tables.table, "FILE", "A CSV file with the model's input columns")
      ->required();
  add_csv_options(*predict, tables.csv);
  CLI::App* inspect = app.add_subcommand("inspect", "List what a file holds");
  add_text(*inspect, "file", tables.table, "FILE", "A safetensors, npy, IDX or CSV file")
      ->required();
  add_csv_options(*inspect, tables.csv);
  for (CLI::App* command : {app.get_subcommand(train), predict, inspect}) command->footer("");

  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? status_ok : status_mistake;
  }
  if (explain->parsed()) return run_explain(request);
  if (check->parsed()) return run_check(request);
  if (graph->parsed()) return run_graph(request);
  if (train->parsed()) return run_train(tables);
  if (predict->parsed()) return run_predict(tables);
  if (inspect->parsed()) return run_inspect(tables);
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
  } catch (const std::bad_alloc&) {
    std::cerr << "gradus: there is not enough memory\n";
    return status_mistake;
  } catch (const std::exception& error) {
    std::cerr << "gradus: " << error.what() << '\n';
    return status_mistake;
  }
}
