# The test programs, one for each library, with every Catch2 case registered in CTest.

include(Catch)

if(TARGET Catch2::Catch2WithMain)
  set(catch_main Catch2::Catch2WithMain)
else() # Version 2 has that library only where its packager asked for it.
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  set(catch_main catch_main)
endif()

# Tests spend their time inside the libraries, so optimising them would only slow the build.
function(gradus_configure_tests target)
  gradus_check_target(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE GRADUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE gradus::autograd Catch2::Catch2 Threads::Threads)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
gradus_configure_tests(test_support)
target_precompile_headers(test_support PRIVATE support/check.hpp)

# The program <library>_tests, from every source in the folder that is named after the library.
function(gradus_add_tests library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${library}/*.cpp)
  if(NOT sources)
    return()
  endif()
  set(target ${library}_tests)
  add_executable(${target} ${sources})
  gradus_configure_tests(${target})
  target_precompile_headers(${target} REUSE_FROM test_support)
  target_link_libraries(${target} PRIVATE test_support gradus::${library} ${catch_main})
  catch_discover_tests(${target} TEST_PREFIX "${library}: " PROPERTIES LABELS ${library} TIMEOUT 600)
endfunction()

gradus_add_tests(autograd)
gradus_add_tests(nn)
