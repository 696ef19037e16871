cmake_minimum_required(VERSION 3.22)
project(
  gradus
  VERSION 0.1.0
  DESCRIPTION "Automatic differentiation in C++20"
  LANGUAGES CXX)

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/cuda.cmake)
include(cmake/viewer.cmake)

add_subdirectory(autograd)
add_subdirectory(nn)
if(MPI_CXX_FOUND)
  add_subdirectory(distributed)
endif()
include(cmake/install.cmake)

# A project that embeds Gradus gets the libraries and nothing else.
if(PROJECT_IS_TOP_LEVEL)
  if(BUILD_TESTING)
    enable_testing()
  endif()
  if(GRADUS_BUILD_EXAMPLES)
    add_subdirectory(examples)
  endif()
  if(CLI11_FOUND)
    add_subdirectory(tools/cli)
  endif()
  add_subdirectory(tools/bench EXCLUDE_FROM_ALL)
  add_subdirectory(tools/conformance EXCLUDE_FROM_ALL)
  if(BUILD_TESTING AND Catch2_FOUND)
    add_subdirectory(tests)
  endif()
  feature_summary(WHAT DISABLED_FEATURES QUIET_ON_EMPTY DESCRIPTION "Switched off in Gradus:")
endif()
