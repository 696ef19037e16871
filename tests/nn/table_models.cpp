// Training on a table, predicting, and the files of both.
#if defined(GRADUS_HAS_CSV) && defined(GRADUS_HAS_JSON)

#include <cmath>
#include <gradus/io.hpp>
#include <gradus/nn.hpp>
#include <numbers>

#include "support/check.hpp"
#include "support/files.hpp"

using namespace gradus;
using namespace gradus::test;

namespace {

using Labels = std::vector<std::string>;

const std::filesystem::path saved_models = GRADUS_SOURCE_DIR "/tests/nn/table_models";

template <class Rule>
Column column_by(const char* name, int rows, const Rule& rule) {
  std::vector<decltype(rule(0))> cells;
  for (int i = 0; i < rows; ++i) cells.push_back(rule(i));
  if constexpr (std::same_as<decltype(rule(0)), double>) {
    return Column::of_numbers(name, cells);
  } else {
    return Column::of_text(name, Labels(cells.begin(), cells.end()));
  }
}

double length_in_row(int i) { return 1e9 + (i * 37 % 101) / 100.0; }
const char* coat_in_row(int i) { return i % 3 == 0 ? "Red" : "Blue"; }

// Neither input tells the kind by itself, and the lengths differ only in digits that f32 lacks.
std::vector<Column> animals(int rows) {
  return {column_by("length", rows, length_in_row), column_by("coat", rows, coat_in_row),
          column_by("kind", rows, [](int i) {
            return (length_in_row(i) > 1e9 + 0.5) == (i % 3 == 0) ? "fox" : "=hare";
          })};
}

std::string plan_for(const Column& extra, std::string_view target, nn::TableOptions options = {}) {
  std::vector<Column> columns = animals(static_cast<int>(extra.size()));
  columns.push_back(extra);
  options.layers = {{2}};
  return nn::TableTraining(Table(columns), target, options).plan();
}

std::string file_of(const nn::TableModel& model) {
  const TemporaryFolder folder;
  model.save(folder / "model");
  return content_of(folder / "model");
}

}  // namespace

TEST_CASE("a table model learns classes, and predicts from its file alone") {
  manual_seed(1);
  const TemporaryFolder folder;
  nn::TableTraining training(Table(animals(300)), "Kind", {.epochs = 40});
  training.finish().save(folder / "model");
  CHECK(training.score().value > 0.9);
  CHECK(training.score().baseline < 0.6);

  const auto model = nn::TableModel::load(folder / "model");
  const Table answers =
      model.predict(read_csv(folder.put("new.csv",
                                        "extra;COAT;Length\n1;Red;1000000000,9\n2;red.;1000000000,"
                                        "1\n3;Blue;1000000000,1\n4;Green;\n")));
  CHECK(answers.names() == Labels{"prediction", "P(=hare)", "P(fox)"});
  CHECK(
      to_csv(Table({answers.column("prediction")})).starts_with("prediction\nfox\n'=hare\nfox\n"));
  CHECK(near(sum(answers.to_tensor({"P(=hare)", "P(fox)"}), 1), {1, 1, 1, 1}, 1e-5));
  CHECK(contains(answers.source().notes.at(0), {"1 row", "Green"}));

  const Column length = Column::of_numbers("length", {1}), coat = Column::of_text("coat", {"Red"});
  CHECK_ERROR(model.predict(Table({length})), "lacks the column \"coat\"", "table_models.cpp");
  CHECK_ERROR(model.predict(Table({Column::of_text("length", {"long"}), coat})),
              "\"long\" is not a number");
}

TEST_CASE("a table model learns amounts in their own units") {
  manual_seed(1);
  const auto price = [](int i) {
    return 5e6 + 40 * (length_in_row(i) - 1e9) + (i % 3 == 0 ? 25 : 0);
  };
  std::vector<Column> columns = animals(200);
  columns.back() = column_by("price", 200, price);
  const Table table(columns);
  nn::TableTraining training(table, "price", {.epochs = 40});
  const Tensor errors = training.finish().predict(table).to_tensor({"prediction"}, f64) -
                        table.to_tensor({"price"}, f64);
  CHECK(mean(abs(errors)).item() < 1);
  CHECK(training.score().value > 0.99);
  CHECK(std::abs(training.score().baseline) < 0.02);
}

TEST_CASE("a small table ends on all its rows for a hundred steps, however early its best epoch") {
  manual_seed(1);
  const Table noise(
      {Column::of_numbers("x", randn({160}, f64).to_vector<double>()), animals(160).back()});
  nn::TableTraining training(noise, "kind", {.layers = {{4}}});
  training.finish();
  REQUIRE(training.history().best_epoch < 48);
  CHECK(contains(training.origin(), {"all rows for 25 epochs"}));  // of four batches
}

TEST_CASE("the task follows the target, unless it is given") {
  const Column grades = column_by("y", 60, [](int i) { return i % 5 * 1.0; });
  CHECK(contains(plan_for(grades, "y"),
                 {"classification of \"y\"", "5 values", "48 to train on", "12 held out"}));
  CHECK(contains(plan_for(grades, "y", {.task = nn::Task::regression}), {"regression of \"y\""}));
  CHECK(contains(plan_for(column_by("y", 60, [](int i) { return i % 5 * 0.3; }), "y"),
                 {"regression"}));
  CHECK(contains(plan_for(column_by("y", 60, [](int i) { return i < 3 ? not_a_number : i; }), "y"),
                 {"regression", "3 rows with no \"y\""}));
  CHECK_ERROR(plan_for(grades, "kind", {.task = nn::Task::regression}), "is not a number");
  CHECK_ERROR(plan_for(column_by("y", 60, [](int) { return 1.0; }), "y"), "nothing to learn");
  CHECK_ERROR(plan_for(column_by("y", 60, [](int i) { return fmt::format("n{}", i); }), "y"),
              "60 different values");
  CHECK_ERROR(plan_for(column_by("y", 4, length_in_row), "y"), "at least 10");
  CHECK_ERROR(plan_for(grades, "y", {.activation = "rleu"}), "\"rleu\"", "\"relu\"");
  CHECK_ERROR(plan_for(grades, "y", {.ignore = {"length", "coat", "kind"}}), "no column to learn");
}

TEST_CASE("spellings of one label are one class") {
  const auto classes_among = [](const Labels& cycle) {
    return plan_for(column_by("y", 60, [&](int i) { return cycle[i % cycle.size()]; }), "y");
  };
  CHECK(contains(classes_among({"Male", "MALE", "Male", "caf\u00E9", "cafe\u0301"}),
                 {"\"Male\", \"caf\u00E9\"\n", "\"MALE\" with \"Male\""}));
  CHECK(contains(classes_among({"hid", "hId"}), {"\"hId\", \"hid\"\n"}));
  CHECK(contains(classes_among({"a", "A", "1.1", "1.10"}), {"\"1.1\", \"1.10\", \"A\", \"a\"\n"}));
}

TEST_CASE("the form of an accent does not change the order of the classes") {
  for (const std::string word : {"\u00E9t\u00E9", "e\u0301te\u0301"}) {
    const Column season = column_by("y", 60, [&](int i) { return i % 2 == 0 ? word : "hiver"; });
    CHECK(contains(plan_for(season, "y"), {"\"hiver\", \""}));
  }
}

TEST_CASE("labels and categories that look like numbers stay as typed") {
  const TemporaryFolder folder;
  std::string text = "version,agent,label\n";
  for (int i = 0; i < 30; ++i) text += "1.1,7,2.5\n1.10,007,2.50\n1.2,008,2.5\n";
  const nn::TableModel model = nn::TableTraining(read_csv(folder.put("old.csv", text)), "label",
                                                 {.categorical = {"version", "agent"}})
                                   .finish();
  CHECK(model.classes() == Labels{"2.5", "2.50"});
  const auto answers_to = [&](const std::string& rows) {
    return model.predict(read_csv(folder.put("new.csv", "version,agent\n" + rows)));
  };
  const Table known = answers_to("1.10,007\n1.1,7.0\n1.2,8\n");
  CHECK(to_csv(Table({known.column("prediction")})) == "prediction\n2.50\n2.5\n2.5\n");
  CHECK(known.source().notes.empty());
  const Labels notes = answers_to("1.20,07\n").source().notes;
  CHECK(contains(notes.at(0) + notes.at(1), {"\"07\"", "\"1.20\""}));
}

TEST_CASE("a category is the same in a short file as in a long one") {
  const TemporaryFolder folder;
  std::string text = "land,pets,label\n";
  for (int i = 0; i < 10; ++i)
    text += "NA,None,a\nUS,007,b\nDE,-,a\n,many,b\nUS,1.10,a\nDE,1.1,b\nUS,,a\n";
  const Table all = read_csv(folder.put("all.csv", text));
  const nn::TableModel model = nn::TableTraining(all, "label").model();
  const auto encoded = [&](const std::string& rows) {
    return model.encode(read_csv(folder.put("new.csv", "land,pets\n" + rows), {.header = true}));
  };
  const Tensor want = model.encode(all);
  CHECK(equal(encoded("NA,None\n"), slice(want, 0, 0, 1)));
  CHECK(equal(encoded("NA,None\nUS,007\n"), slice(want, 0, 0, 2)));
  CHECK(equal(encoded("DE,-\n"), slice(want, 0, 2, 3)));
  CHECK(equal(encoded("US,1.10\nDE,1.1\nUS,?\n"), slice(want, 0, 4, 7)));
}

TEST_CASE("columns that would mislead are left out, with the reason") {
  const auto plan_with = [](const char* name, const auto& rule,
                            const nn::TableOptions& options = {}) {
    return plan_for(column_by(name, 100, rule), "kind", options);
  };
  const auto count = [](int i) { return i + 1.0; };
  const auto scattered = [](int i) { return i * 7919 % 1009 * 1.0; };
  CHECK(contains(plan_with("x", count), {"\"x\": an identifier"}));
  CHECK(contains(plan_with("x", count, {.keep = {"x"}}), {"\"length\", \"x\""}));
  CHECK(contains(plan_with("UserID", scattered), {"\"UserID\": an identifier"}));
  CHECK(contains(plan_with("PAID", scattered), {"\"length\", \"PAID\""}));
  CHECK(contains(plan_with("hour", [](int i) { return i % 24 * 1.0; }), {"\"length\", \"hour\""}));
  CHECK(contains(plan_with("x", [](int i) { return i % 4 * 1.0; }, {.categorical = {"x"}}),
                 {"\"coat\", \"x\""}));
  CHECK(contains(plan_with("x", [](int i) { return fmt::format("K{}", i); }),
                 {"\"x\": an identifier"}));
  CHECK(contains(plan_with("x", [](int i) { return fmt::format("seen near the {}th tree", i); }),
                 {"\"x\": free text"}));
  CHECK(contains(plan_with("x", [](int i) { return fmt::format("{}/5/2024", i % 30 + 1); }),
                 {"\"x\": dates, but", "/5/2024"}));
  CHECK(contains(plan_with("x", [](int i) { return fmt::format("{} May 2024", i % 31 + 1); }),
                 {"dates       \"x\""}));
  CHECK(contains(plan_with("x", [](int i) { return fmt::format("2024-04-{}", i % 31 + 1); }),
                 {"\"x\": dates, but \"2024-04-31\""}));
  CHECK(contains(plan_with("x", [](int) { return not_a_number; }), {"\"x\": empty"}));
  CHECK_ERROR(plan_with("x", [](int i) { return fmt::format("{}{}", i == 7 ? "about " : "", i); }),
              "row 7", "about 7", "ignore");
}

TEST_CASE("a date counts as its day, and as its place in each cycle that the rows go through") {
  // 2024-01-01 was a Monday, and day 19,723. The 28 days span neither a year nor any time of day.
  const Table days(
      {column_by("day", 84, [](int i) { return fmt::format("2024-01-{:02}", i % 28 + 1); }),
       column_by("y", 84, [](int i) { return i % 7 < 5 ? "work" : "rest"; })});
  manual_seed(1);
  nn::TableTraining training(days, "y");
  CHECK(contains(training.plan(), {"dates       \"day\""}));
  const TemporaryFolder folder;
  training.finish().save(folder / "model");
  const auto model = nn::TableModel::load(folder / "model");
  const auto on = [](const Labels& cells) { return Table({Column::of_text("day", cells)}); };
  CHECK(to_csv(Table({model.predict(on({"2024-01-31", "2024-02-03"})).column("prediction")})) ==
        "prediction\nwork\nrest\n");

  const Metadata facts = list_tensors(folder / "model").metadata;
  const auto fact = [&](const std::string& key) {
    return std::stod(facts.at("gradus.table." + key));
  };
  CHECK(fact("version") == 2);
  const double day = 19'724.75, angle = 2 * std::numbers::pi * day / 7;
  const std::vector want{(day - fact("input.0.center")) / fact("input.0.spread"), std::sin(angle),
                         std::cos(angle)};
  for (const char* cell :
       {"2024-01-02 18:00", "2024-01-02T18:00:00Z", "2024-01-02T18:00:00.25+01:00",
        "2024-1-2 6:00 PM", "2024/01/02 18:00:00 +0100", "2024.01.02 18:00 UTC",
        "02.01.2024, 18:00", "2 Jan 2024 6:00pm", "02-JAN-2024 18:00:00,5",
        "January 2, 2024, 6:00\u202FPM"}) {
    CHECK(near(model.encode(on({cell})), want, 1e-6));
  }
  CHECK(equal(model.encode(on({"Sept. 3 2024", "2024-09-03 12:00 AM", "2024-09-03 12:30 PM"})),
              model.encode(on({"2024-09-03", "2024-09-03 0:00", "2024-09-03 12:30"}))));
  CHECK(equal(model.encode(Table({Column::of_numbers("day", {not_a_number})})), {0, 0, 0}));
  for (const char* cell : {"2023-02-29", "02/01/2024", "2024-01-02 24:00", "2024-01-02 18:00 PM",
                           "2024-01-023", "2 Ju 2024", "02.01.24", "2024-01-02 9:00-17:00:00"}) {
    CHECK_ERROR(model.encode(on({cell})), "row 0", cell, "not a date");
  }
}

TEST_CASE("the held-out rows take no part in the scaling") {
  // Each row has a bit of its own, so the sum behind the mean shows which rows went into it.
  const Table table(
      {column_by("x", 20, [](int i) { return std::ldexp(1.0, i); }), animals(20).back()});
  const TemporaryFolder folder;
  nn::TableTraining(table, "kind").model().save(folder / "model");
  const double center =
      std::stod(list_tensors(folder / "model").metadata.at("gradus.table.input.0.center"));
  CHECK(16 * center == std::rint(16 * center));
  CHECK(std::popcount(static_cast<unsigned>(16 * center)) == 16);
}

TEST_CASE("a run on a table resumes with the same bits from any point") {
  // With 1,300 rows an epoch has more steps than one `advance`.
  const auto [rows, batch_size, epochs] =
      GENERATE(table<int, int, int>({{60, 8, 4}, {1300, 1, 1}}));
  const Table data(animals(rows));
  const nn::TableOptions options{.layers = {{4}}, .batch_size = batch_size, .epochs = epochs};
  const TemporaryFolder folder;
  const auto start = [&] {
    manual_seed(5);
    return nn::TableTraining(data, "kind", options);
  };
  const std::string unbroken = file_of(start().finish());
  nn::TableTraining training = start();
  while (!training.is_finished()) {
    training.advance();
    training.save_checkpoint(folder / "checkpoint");
    training = start();
    training.load_checkpoint(folder / "checkpoint");
  }
  CHECK((file_of(training.model()) == unbroken));
}

TEST_CASE("only the same run takes a table's checkpoint") {
  const TemporaryFolder folder;
  const auto start = [&](int rows, int seed, const nn::TableOptions& options) {
    manual_seed(seed);
    return nn::TableTraining(Table(animals(rows)), "kind", options);
  };
  nn::TableTraining training = start(40, 1, {});
  for (int epoch = 0; epoch < 3; ++epoch) training.advance();
  const auto path = folder / "checkpoint";
  training.save_checkpoint(path);
  CHECK((file_of(nn::TableModel::load(path)) == file_of(training.model())));
  CHECK_ERROR(start(41, 1, {}).load_checkpoint(path), "other rows");
  CHECK_ERROR(start(40, 2, {}).load_checkpoint(path), "seed \"1\", not \"2\"");
  CHECK_ERROR(start(40, 1, {.lr = 0.5}).load_checkpoint(path), "lr");
  CHECK_ERROR(start(40, 1, {.epochs = 2}).load_checkpoint(path), "3 epochs");
  CHECK_ERROR(start(40, 1, {.optimizer = "sgd", .lr = 1e30}).finish(), "Lower the option lr");
}

// NumPy gave the expected values, from each file's tensors and the rules in docs/tables.md.
TEST_CASE("table models of version 1 give the answers that they always gave") {
  const Table rows = read_csv(saved_models / "new.csv");
  const Table kinds = nn::TableModel::load(saved_models / "classes_1.safetensors").predict(rows);
  CHECK(near(kinds.to_tensor({"P(fox)"}), {0.4673765, 0.6093315, 0.4638062, 0.8974814}, 1e-5));
  const Table masses = nn::TableModel::load(saved_models / "amounts_1.safetensors").predict(rows);
  CHECK(near(masses.to_tensor({"prediction"}), {118.1518, 116.5618, 118.8618, 126.22}, 1e-5));

  manual_seed(0);
  nn::TableTraining training(
      read_csv(saved_models / "animals.csv"), "kind",
      {.layers = {{3}}, .activation = "relu", .optimizer = "adamw", .lr = 0.05, .batch_size = 4});
  training.load_checkpoint(saved_models / "run_1.checkpoint");
  CHECK(training.history().loss.size() == 2);
  training.advance();
  CHECK(training.history().loss.at(2) < training.history().loss[0]);
}

// NumPy and Python's datetime gave these in the same way.
TEST_CASE("a table model of version 2 gives the answers that it always gave") {
  const Table rows({Column::of_text("when", {"2022-03-05 14:30", "2021-11-17", ""})});
  const Table sales = nn::TableModel::load(saved_models / "dates_2.safetensors").predict(rows);
  CHECK(near(sales.to_tensor({"prediction"}), {158.95066, 103.84700, 130.45365}, 1e-5));
}

TEST_CASE("a damaged table model names what is wrong") {
  const auto load_with = [](const std::string& key, const char* value) {
    Metadata metadata;
    const TensorMap tensors = load_safetensors(saved_models / "classes_1.safetensors", metadata);
    metadata.erase("gradus.table." + key);
    if (value != nullptr) metadata["gradus.table." + key] = value;
    const TemporaryFolder folder;
    save_safetensors(tensors, folder / "model", metadata);
    return nn::TableModel::load(folder / "model");
  };
  CHECK_ERROR(load_with("version", nullptr), "not from gradus train");
  CHECK_ERROR(load_with("version", "3"), "version 3", "newer");
  CHECK_ERROR(load_with("inputs", "2000000000"), "input.3.name is missing");
  CHECK_ERROR(load_with("inputs", "1"), "weights do not lead");
  CHECK_ERROR(load_with("input.0.spread", "0"), "input.0.spread");
  CHECK_ERROR(load_with("input.0.center", "nan"), "input.0.center");
  CHECK_ERROR(load_with("class.0", "hare"), "twice");
}

#endif
