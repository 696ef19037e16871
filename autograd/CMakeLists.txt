gradus_add_library(autograd)
gradus_embed_viewer(gradus_autograd ${CMAKE_CURRENT_SOURCE_DIR}/src/inspect/page/viewer)
target_link_libraries(gradus_autograd PUBLIC fmt::fmt PRIVATE hwy::hwy Threads::Threads)
if(OpenMP_CXX_FOUND)
  target_link_libraries(gradus_autograd PRIVATE OpenMP::OpenMP_CXX)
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
