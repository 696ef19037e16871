gradus_add_library(autograd)
gradus_embed_viewer(gradus_autograd ${CMAKE_CURRENT_SOURCE_DIR}/src/inspect/page/viewer)
target_link_libraries(gradus_autograd PUBLIC fmt::fmt PRIVATE hwy::hwy Threads::Threads)
if(OpenMP_CXX_FOUND)
  target_link_libraries(gradus_autograd PRIVATE OpenMP::OpenMP_CXX)
endif()

if(GRADUS_CUDA)
  gradus_add_cuda(gradus_autograd ${CMAKE_CURRENT_SOURCE_DIR}/src)
else()
  target_sources(gradus_autograd PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src/kernels/cuda/absent.cpp)
endif()

if(Eigen3_FOUND)
  # Eigen's own threads would ignore set_num_threads.
  target_compile_definitions(gradus_autograd PRIVATE GRADUS_WITH_EIGEN EIGEN_DONT_PARALLELIZE)
  target_link_libraries(gradus_autograd PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
endif()

target_compile_options(
  gradus_autograd
  PRIVATE -fwrapv # i64 tensors wrap around, as NumPy's do
          -ffp-contract=off # a formula rounds alike on one number and on a vector
          -ftls-model=initial-exec) # every op reads the thread's modes

# The SIMD kernels stay optimised in a debug build. Otherwise they are too slow to train with, and g++ 12
# rejects their intrinsics once it has seen the pragmas of fmt 9.
file(GLOB simd_sources src/kernels/*.cpp)
foreach(source IN LISTS simd_sources)
  file(STRINGS ${source} includes_itself REGEX "define HWY_TARGET_INCLUDE")
  if(NOT includes_itself)
    list(REMOVE_ITEM simd_sources ${source})
  endif()
endforeach()
set_source_files_properties(
  ${simd_sources} src/kernels/linalg/factorise.cpp
  PROPERTIES COMPILE_OPTIONS $<$<AND:$<CONFIG:Debug>,$<CXX_COMPILER_ID:GNU>>:-O2>
             SKIP_PRECOMPILE_HEADERS ON)
