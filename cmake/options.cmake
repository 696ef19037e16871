# The build's switches.

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  option(GRADUS_BUILD_EXAMPLES "Build the examples" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

option(GRADUS_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(GRADUS_CUDA "Build the back end for NVIDIA GPUs" OFF)
option(GRADUS_WERROR "Treat warnings as errors" OFF)
set(GRADUS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
