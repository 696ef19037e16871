# The GPU back end. Its kernels are compiled at run time, by NVRTC, from headers kept in the library.

# Defines embedded_headers(), with the formulas and the files of kernels/cuda/device.
function(gradus_embed_device_headers target folder)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/formulas/*.hpp
       ${folder}/formulas/*.inc ${folder}/kernels/cuda/device/*.cuh)
  list(REMOVE_ITEM names formulas/special_functions.hpp)
  set(entries "")
  foreach(name IN ITEMS base/convert.hpp base/random_bits.hpp LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    string(REPLACE kernels/cuda/ "" name ${name})
    string(APPEND entries "      Header{\"${name}\", R\"header(${text})header\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT device_headers.cpp @ONLY CONTENT [[
#include "kernels/cuda/modules.hpp"
// NOLINTNEXTLINE(readability-function-size)
std::span<const gradus::detail::gpu::Header> gradus::detail::gpu::embedded_headers() {
  static constexpr std::array headers{
@entries@  };
  return headers;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/device_headers.cpp)
endfunction()

function(gradus_add_cuda target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/kernels/cuda/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/absent.cpp$")
  target_sources(${target} PRIVATE ${sources})
  gradus_embed_device_headers(${target} ${folder})
  target_include_directories(${target} SYSTEM PRIVATE ${GRADUS_CUDNN_INCLUDE_DIR})
  # CUDA::nvrtc would bring in the driver, and without one no program could start to say so.
  target_link_libraries(${target} PRIVATE CUDA::cudart CUDA::cublas ${CUDA_nvrtc_LIBRARY}
                                          ${GRADUS_CUDNN_LIBRARY})
endfunction()
