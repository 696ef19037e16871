// Loads one .npy or safetensors file, and prints the milliseconds that took. load_files.py runs it.
#include <chrono>
#include <gradus/io.hpp>

using namespace gradus;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path path = argv[1];
  const auto start = std::chrono::steady_clock::now();
  const TensorMap tensors =
      path.extension() == ".npy" ? TensorMap{{"", load_npy(path)}} : load_safetensors(path);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  fmt::print("{}\n", time.count());
}
