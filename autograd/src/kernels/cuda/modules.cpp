// Compiles and loads kernels, and remembers them.
#include "kernels/cuda/modules.hpp"

#include <nvrtc.h>

#include <memory>
#include <mutex>
#include <unordered_map>

namespace gradus::detail::gpu {
namespace {

constexpr std::array standard_headers{"array",   "bit",    "cmath",   "concepts",    "cstddef",
                                      "cstdint", "limits", "numbers", "type_traits", "utility"};

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) fail("NVRTC failed: {}", nvrtcGetErrorString(status));
}

std::string machine_code(const std::string& source) {
  std::vector<const char*> names(standard_headers.begin(), standard_headers.end());
  std::vector<const char*> texts(names.size(), "#include \"device/standard.cuh\"\n");
  names.push_back("formulas/special_functions.hpp");
  texts.push_back("#include \"device/special_functions.cuh\"\n");
  for (const Header& header : embedded_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, source.c_str(), "gradus.cu",
                                 static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);

  const std::string target = fmt::format("--gpu-architecture=sm_{}", card().architecture);
  // Without contraction a formula rounds as it does on the CPU, fused or not.
  const std::array options{target.c_str(),        "--std=c++20",
                           "--fmad=false",        "--device-as-default-execution-space",
                           "--no-source-include", "--minimal",
                           "--disable-warnings"};
  std::size_t size = 0;
  if (nvrtcCompileProgram(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    check_nvrtc(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, ' ');
    check_nvrtc(nvrtcGetProgramLog(program, log.data()));
    fail("NVRTC could not compile a kernel:\n{}\n{}", log.c_str(), source);
  }
  check_nvrtc(nvrtcGetCUBINSize(program, &size));
  std::string code(size, ' ');
  check_nvrtc(nvrtcGetCUBIN(program, code.data()));
  return code;
}

struct Module {
  std::mutex lock;  // its own, so that threads can compile different kernels at once
  cudaKernel_t kernel = nullptr;
};

Module& module_of(const std::string& source) {
  static auto& modules = *new std::unordered_map<std::string, Module>;
  static std::mutex lock;
  const std::lock_guard guard(lock);
  return modules[source];
}

}  // namespace

cudaKernel_t kernel_of(const std::string& source) {
  Module& module = module_of(source);
  const std::lock_guard guard(module.lock);
  if (module.kernel == nullptr) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, machine_code(source).data(), nullptr, nullptr, 0, nullptr,
                              nullptr, 0),
          "loading a kernel");
    check(cudaLibraryGetKernel(&module.kernel, library, "run"), "loading a kernel");
  }
  return module.kernel;
}

}  // namespace gradus::detail::gpu
