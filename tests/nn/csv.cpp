// Reading CSV in the ways that people save it, and tables as tensors and as text.
#ifdef GRADUS_HAS_CSV

#include <fmt/ranges.h>

#include <clocale>
#include <gradus/io.hpp>
#include <locale>

#include "support/check.hpp"
#include "support/files.hpp"

using namespace gradus;
using namespace gradus::test;

namespace {

using Texts = std::vector<std::string>;

Table csv(std::string_view content, const CsvOptions& options = {}) {
  const TemporaryFolder folder;
  return read_csv(folder.put("birds.csv", content), options);
}

Texts cells_of(const Column& column) {
  Texts cells;
  for (std::int64_t row = 0; row < column.size(); ++row) cells.push_back(column.text(row));
  return cells;
}

// A column with the cells given, beside one that keeps their rows from being blank.
Column column_with(const Texts& cells, const CsvOptions& options = {}) {
  return csv(fmt::format("kind\tx\nwren\t{}\n", fmt::join(cells, "\nwren\t")), options).column("x");
}

// More rows than the reader samples, and more bytes than it reads at once.
std::string many_rows(std::string_view row) {
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += row;
  return text;
}

}  // namespace

TEST_CASE("every way of saving a table gives the same table") {
  const std::string content = GENERATE(
      as<std::string>(),  //
      "name,mass,eggs\nwren,9.5,6\ncrow,1250,\nkiwi,-0.25,1\n",
      "\xEF\xBB\xBF\"name\",\"mass\",\"eggs\"\r\n\"wren\",\"9.5\",\"6\"\r\n\"crow\",\"1250\","
      "\"\"\r\n\"kiwi\",\"-0.25\",\"1\"",
      "name,mass,eggs\rwren,9.5,6\r\ncrow,1250,NA\nkiwi,-.25,1\r",
      "name;mass;eggs\nwren;9,5;6\ncrow;1.250;#N/A\nkiwi;-0,25;1\n",
      "name\tmass\teggs\nwren\t9,5\t6\ncrow\t1\u00A0250\t-\nkiwi\t−0,25\t1\n",
      "name|mass|eggs\nwren|+9.5|6.0\ncrow|1.25E3|?\nkiwi|0.25-|1.0\n",
      "name,mass,eggs\nwren,\"9,5\",6\ncrow,1250,nan\nkiwi,\"-0,25\",1\n",
      "name , mass , eggs \n wren , 9.5 , 6\ncrow, \"1,250\", \nkiwi, (0.25), 1\n",
      "name,mass,eggs\nwren,9.5 g,6\ncrow,1250 g,#DIV/0!\nkiwi,-0.25g,1\n",
      "name,mass,eggs,\nwren,9.5,6,\n,,,\n\n  \ncrow,1250,,\nkiwi,-0.25,1\n,,,\n\n",
      "name,mass,eggs\nwren,9.5,6,\ncrow,1250,,\nkiwi,-0.25,1,\n",
      "Birds of 2024,,\n,,\nname,mass,eggs\nwren,9.5,6\ncrow,1250,\nkiwi,-0.25,1\n",
      "Birds, by mass\nYear;2024\n\nname;mass;eggs\nwren;9,5;6\ncrow;1250;\nkiwi;-0,25;1\n",
      "# one, two, three\nname,mass,eggs\nwren,9.5,6\n# checked\ncrow,1250,\nkiwi,-0.25,1\n",
      "sep=;\nname;mass;eggs\nwren;9.5;6\ncrow;1250;\nkiwi;-0.25;1\n",
      "Bird,Measures,\nname,mass,eggs\n,g,count\nwren,9.5,6\ncrow,1250,\nkiwi,-0.25,1\n",
      "```csv\nname,mass,eggs\nwren,9.5,6\ncrow,1250,\nkiwi,-0.25,1\n```\n",
      "name,mass,eggs\nwren,9.5,6\ncrow,1250,\nkiwi,-0.25,1\nTotal,1259.25,7\nFrom a survey\n");
  INFO(content);
  const Table table = csv(content);
  REQUIRE(table.names() == Texts{"name", "mass", "eggs"});
  CHECK(cells_of(table.column("name")) == Texts{"wren", "crow", "kiwi"});
  CHECK(equal(table.to_tensor({"mass", "eggs"}, f64), {9.5, 6, 1250, not_a_number, -0.25, 1}));
}

TEST_CASE("the locale does not change the numbers of a table") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale usual = std::locale::global(std::locale(std::locale(), new German));
  std::setlocale(LC_NUMERIC, "de_DE.UTF-8");  // where it is installed
  const Table table = csv("a,b\n1.5,2.25\n");
  const std::string written = to_csv(table);
  std::setlocale(LC_NUMERIC, "C");
  std::locale::global(usual);
  CHECK(equal(table.to_tensor(), {1.5, 2.25}));
  CHECK(written == "a,b\n1.5,2.25\n");
}

TEST_CASE("a header is told from data") {
  const Texts numbered{"column 1", "column 2"};
  CHECK(equal(csv("\xEF\xBB\xBF"
                  "1,2\n3,4\n")
                  .to_tensor(),
              {1, 2, 3, 4}));
  CHECK(equal(csv("1,5;2,5\n3,5;4,5\n").to_tensor(), {1.5, 2.5, 3.5, 4.5}));
  CHECK(csv("wren,9\ncrow,500\n").names() == numbered);
  CHECK(csv("wren,NA\ncrow,500\nwren,9\nwren,8\n").rows() == 4);
  CHECK(csv("red,small\nblue,small\nred,large\n").names() == numbered);
  CHECK(csv("colour,size\nblue,small\nred,large\n").names() == Texts{"colour", "size"});
  CHECK(csv(",name\n0,wren\n1,crow\n").names() == Texts{"column 1", "name"});
  CHECK(csv("0,1,label\n0.5,2,1\n0.7,3,0\n").names() == Texts{"0", "1", "label"});
  CHECK(csv(",x,y\n0,none yet,2\n1,3,4\n2,5,6\n").names() == Texts{"column 1", "x", "y"});
  CHECK(csv("A title\n1,2,3\n4,5,6\n").rows() == 2);
  CHECK(csv("x\n1\n2\n").names() == Texts{"x"});
  CHECK(csv("a,b\n").rows() == 0);
  CHECK(csv("a,a,a (2)\n1,2,3\n").names() == Texts{"a", "a (3)", "a (2)"});

  CHECK_ERROR(csv("about 1,-2.5,3\n4,5,6\n7,8,9\n"), "line 1", "header");
  const char* const by_year = "bird,2023,2024\nwren,4,5\ncrow,7,6\n";
  CHECK_ERROR(csv(by_year), "line 1", "header");
  CHECK(csv(by_year, {.header = true}).names() == Texts{"bird", "2023", "2024"});
  CHECK(csv(by_year, {.header = false}).rows() == 3);
}

TEST_CASE("quotes hold separators, quotes and line ends") {
  const Table table = csv(
      "a,b\r\n\"x,y\",1\r\n\"say \"\"hi\"\"\",2\r\n\"two\r\n\r\nlines\",3\r\n5\" nail,four\r\n");
  CHECK(cells_of(table.column("a")) == Texts{"x,y", "say \"hi\"", "two\r\n\r\nlines", "5\" nail"});
  CHECK_ERROR(table.to_tensor({"b"}), "birds.csv", "line 7", "column \"b\"",
              "\"four\" is not a number");
}

TEST_CASE("numbers are read to the last bit, in any dress") {
  const auto numbers = [](const Texts& cells) { return column_with(cells).numbers; };
  using List = std::vector<double>;
  CHECK(numbers({"0.1", "4.9e-324", "9007199254740993", "-inf"}) ==
        List{0.1, 4.9e-324, 9007199254740992.0, -infinity});
  CHECK(numbers({"$1,234.50", "-$2", "($3)"}) == List{1234.5, -2, -3});
  CHECK(numbers({"1.234.567,8 €", "2 €"}) == List{1234567.8, 2});
  CHECK(numbers({"12,34,567", "1'234.5"}) == List{1234567, 1234.5});
  CHECK(numbers({"7.1%", "100 %"}) == List{0.071, 1});
  CHECK(numbers({"0,125", "1,234"}) == List{0.125, 1.234});
  for (const char* other :
       {"1,5", "2 kg", "1.2.3", "12,34.5", "4B7", "--1", "0x10", "1e999", "2024-01-31"}) {
    INFO(other);
    CHECK(cells_of(column_with({"1.5", other, "2.5"})) == Texts{"1.5", other, "2.5"});
  }
  CHECK(cells_of(column_with({"007", "1.50", "-"}, {.keep_text = {"X"}})) ==
        Texts{"007", "1.50", ""});
  CHECK(column_with({"007", "1.50"}, {.keep_text = {"x"}}).numbers == List{7, 1.5});
}

TEST_CASE("short numbers are those of strtod") {
  Texts cells;
  std::vector<double> wanted;
  manual_seed(0);
  for (const double x : randn({2000}, f64).to_vector<double>()) {
    const auto i = static_cast<int>(cells.size());
    cells.push_back(fmt::format("{:.{}f}", x * std::pow(10, i % 7), i % 17));
    wanted.push_back(std::strtod(cells.back().c_str(), nullptr));
  }
  CHECK((column_with(cells).numbers == wanted));
}

TEST_CASE("a number that could be either of two is refused") {
  CHECK_ERROR(csv("a;b\n1;950\n2;1.250\n"), "line 3", "column \"b\"", "1.25 with", "1250 with",
              "decimal");
  CHECK_ERROR(csv("a,b\n1,\"1,250\"\n"), "line 2", "column \"b\"", "decimal");
  CHECK(equal(csv("a;b\n1;1.250\n", {.decimal = ','}).to_tensor(), {1, 1250}));
  CHECK(equal(csv("a;b\n0,5;1.250\n").to_tensor(), {0.5, 1250}));
  CHECK(equal(csv("a;b\n0.5;1.250\n").to_tensor(), {0.5, 1.25}));
  CHECK(equal(csv("a,b\n1,1.250\n").to_tensor(), {1, 1.25}));
}

TEST_CASE("a late cell changes how its whole column is read") {
  const Table table = csv("a;b\r\n" + many_rows("01;1.250\r\n") + "n.d.;2,5\r\n");
  CHECK(table.column("a").levels == Texts{"01", "n.d."});
  CHECK(sum(table.to_tensor({"b"}, f64)).item() == 30'000 * 1250.0 + 2.5);
  CHECK_ERROR(table.to_tensor(), "line 30002", "column \"a\"", "n.d.");
}

TEST_CASE("words that may be data are kept") {
  CHECK(cells_of(column_with({"None", "-", "NA", "Gable"})) == Texts{"None", "-", "", "Gable"});
  CHECK(cells_of(column_with({"EU", "NA", "AS"})) == Texts{"EU", "NA", "AS"});
  CHECK(csv("brand,price\nShell,3\nEsso,4\nTotal,5\n").rows() == 3);
  CHECK(csv("brand,price\nShell,3\nEsso,4\nTotal,7\nAral,1\n").rows() == 4);
  CHECK(csv("a,b\n1,2\nNA,NA\n").rows() == 2);
  CHECK(cells_of(column_with({"8123", "08123"})) == Texts{"8123", "08123"});
  CHECK(column_with({"8123", "08123"}).numbers == std::vector{8123.0, 8123.0});
  CHECK(cells_of(column_with({"12345678901234567891"})) == Texts{"12345678901234567891"});
  CHECK(column_with({"", "caf\u00E9", "NA", "tea", "cafe\u0301"}).codes ==
        std::vector{-1, 0, -1, 1, 0});
}

TEST_CASE("a number keeps the digits that its value lacks") {
  const Texts versions{"1.1", "1.10", "", "01.5", "2", "1.100", "1.10"};
  CHECK(cells_of(column_with(versions)) == versions);
  CHECK(column_with(versions).numbers.back() == 1.1);
  CHECK(column_with({"1.0", "20", "2.5"}).codes.empty());

  Texts many{"0.000010", ".50", "0.12345678901234567890", "123456789012.340"};
  for (int i = 0; i < 300; ++i) {
    many.insert(many.end(),
                {fmt::format("0{}.5", i), fmt::format("{}.5", i), fmt::format("{}.50", i)});
  }
  const Column column = column_with(many);
  CHECK((cells_of(column) == many));
  CHECK(column.numbers.back() == 299.5);
  CHECK((to_csv(Table({column})) == fmt::format("x\n{}\n", fmt::join(many, "\n"))));
}

TEST_CASE("a blank line in a single column is a missing cell") {
  const auto cells = [](std::string_view content) {
    return cells_of(csv(content).columns().at(0));
  };
  CHECK(cells("x\n\n1\n2\n\n \n3\n\n") == Texts{"", "1", "2", "", "", "3"});
  CHECK(cells("\r\n1\r\n2\r\n\r\n3\r\n") == Texts{"1", "2", "", "3"});
  CHECK(cells("bird\nwren\n\"\"\ncrow\n\"\"\n\n") == Texts{"wren", "", "crow", ""});
  CHECK(cells("x\r\r\n1\r\r\n2\r\r\n") == Texts{"1", "2"});
  CHECK_ERROR(csv("x\n1\n2\n\n3\n").to_labels("x"), "line 4", "missing");
}

TEST_CASE("a damaged table names the place and the cause") {
  using namespace std::string_literals;
  CHECK_ERROR(csv(""), "birds.csv", "is empty", "csv.cpp");
  CHECK_ERROR(read_csv("no/such.csv"), "no/such.csv", "No such file");
  CHECK_ERROR(read_csv(GRADUS_SOURCE_DIR), "Is a directory");
  CHECK_ERROR(csv("a,b,c\n1,2,3\n4,5,6\n7,8"), "line 4", "before column \"c\"");
  CHECK_ERROR(csv("a,b,c\nx,2,3\ny,5,6\nz"), "line 4", "before column \"b\"");
  CHECK_ERROR(csv("a,b\nx,1,5\ny,2,5\n"), "line 2", "column 3", "needs quotes");
  CHECK_ERROR(csv("a,b\n1,2\n3,4\nx,y,z\n"), "line 4", "column 3");
  CHECK_ERROR(csv("PK\3\4 and so on"), "workbook");
  CHECK_ERROR(csv("a,b\n1,2\n3,\"cut of"), "line 3", "column 2", "cut off");
  CHECK_ERROR(csv("a,b\n1,\"open\n2,x\n3,\"y\"\n"), "line 2", "column 2", "not closed");
  CHECK_ERROR(csv("a,b\n" + many_rows("1,x\n") + "2,caf\xE9\n"), "line 30002", "column 2", "UTF-8");
  CHECK_ERROR(csv("\xFF\xFE"
                  "a\0,\0b\0\n\0"s),
              "line 1", "UTF-8");
  CHECK_ERROR(csv(std::string(100'000, ',') + "1\n"), "more than 100000 cells");
  CHECK_ERROR(csv("a,b\n1,2\n", {.decimal = ';'}), "decimal");
}

TEST_CASE("columns are found by name in any script and case") {
  const Table table = csv("Body Mass (g),Größe,ВИД,重量,Cafe\u0301,x,X\n1,2,3,4,5,6,7\n");
  CHECK(equal(table.to_tensor({"body_mass_g", "GRÖSSE", "вид", "重量", "caf\u00E9", "X", "x"}),
              {1, 2, 3, 4, 5, 7, 6}));
  CHECK(table.find(" x") == nullptr);
  CHECK_ERROR(table.column("wing"), "no column \"wing\"", "\"Größe\"");
}

TEST_CASE("a table gives labels, and checks what it is made of") {
  const Table table({Column::of_text("kind", {"b", "a", "b"}), Column::of_numbers("n", {3, 0, 7}),
                     Column::of_numbers("x", {1, 0.5, 2}), Column::of_text("gap", {"a", "", "a"})});
  CHECK(equal(table.to_labels("kind"), tensor({0, 1, 0}, i64)));
  CHECK(equal(table.to_labels("n"), tensor({3, 0, 7}, i64)));
  CHECK_ERROR(table.to_labels("x"), "row 1", "0.5");
  CHECK_ERROR(table.to_labels("gap"), "row 1", "missing");
  CHECK(contains(fmt::format("{}", table),
                 {"3 rows of 4 columns", "2 values: \"b\", \"a\"", "0 to 7"}));
  CHECK_ERROR(Table({Column::of_numbers("a", {1}), Column::of_numbers("b", {1, 2})}),
              "\"b\" has 2");
  CHECK_ERROR(Table({Column::of_numbers("a", {1}), Column::of_numbers("a", {1})}), "two columns");
  CHECK_ERROR(Table({Column{.name = "a", .codes = {1}, .levels = {"x"}}}), "code 1");
}

TEST_CASE("text stays text in a spreadsheet") {
  const Table table({Column::of_text("=name", {"=1+1", "@a", "-2+3", " +x", "＝1", "-1", "a;=1",
                                               "say \"hi\"", ""}),
                     Column::of_numbers("x", {-1, 0.1, 1e100, not_a_number, 0, 0, 0, 0, 0})});
  CHECK(to_csv(table) ==
        "'=name,x\n'=1+1,-1\n'@a,0.1\n'-2+3,1e+100\n\"' +x\",\n'＝1,0\n-1,0\n\"a;=1\",0\n\"say "
        "\"\"hi\"\"\",0\n,0\n");
}

#endif
