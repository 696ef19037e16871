// Reads one CSV file, and prints the seconds, the bytes of the result, and the bytes that it took.
#include <chrono>
#include <fstream>
#include <gradus/io.hpp>

namespace {

// Unlike getrusage's, this figure does not start from that of the parent process.
double peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return 1024 * kibibytes;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const double before = peak_bytes();
  const auto start = std::chrono::steady_clock::now();
  const gradus::Table table = gradus::read_csv(arguments[1]);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::size_t bytes = 0;
  for (const gradus::Column& column : table.columns()) {
    bytes += std::span(column.numbers).size_bytes() + std::span(column.codes).size_bytes() +
             std::span(column.levels).size_bytes() + column.decimals.size();
  }
  fmt::print("{} {} {}\n", seconds.count(), bytes, peak_bytes() - before);
}
