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

find_program(GRADUS_DOT dot)
add_feature_info(picture-tests GRADUS_DOT "the tests that render a graph need Graphviz (graphviz)")

# A library that needs no Catch2, from the folder of the same name. Its loops are worth optimising.
function(gradus_add_test_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(test_${name} STATIC ${sources})
  gradus_check_target(test_${name})
  target_compile_options(test_${name} PRIVATE -O1)
  target_include_directories(test_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(test_${name} PUBLIC gradus::autograd ${ARGN})
endfunction()

gradus_add_test_library(support)
gradus_add_test_library(op_table test_support)
if(GRADUS_SANITIZE)
  target_compile_definitions(test_support PUBLIC GRADUS_IS_SANITIZED)
  # Its naive loops would take longer than the engine that they are there to check.
  target_compile_options(test_op_table PRIVATE -fno-sanitize=all)
endif()

# Test cases spend their time inside the libraries, so optimising them would only slow the build.
function(gradus_use_catch target)
  gradus_check_target(${target})
  target_compile_options(${target} PRIVATE -O0)
  if(GRADUS_SANITIZE) # most of the build would go into checking the macros of Catch2
    target_compile_options(${target} PRIVATE -fno-sanitize=undefined)
  endif()
  target_compile_definitions(${target} PRIVATE GRADUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               $<$<BOOL:${GRADUS_DOT}>:GRADUS_DOT="${GRADUS_DOT}">)
  target_link_libraries(${target} PRIVATE test_support Catch2::Catch2 Threads::Threads)
endfunction()

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(test_header OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
gradus_use_catch(test_header)
target_precompile_headers(test_header PRIVATE support/check.hpp)

# The program <library>_tests, from every source in the folder that is named after the library.
function(gradus_add_tests library)
  set(target ${library}_tests)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${library}/*.cpp)
  add_executable(${target} ${sources})
  gradus_use_catch(${target})
  target_precompile_headers(${target} REUSE_FROM test_header)
  target_link_libraries(${target} PRIVATE gradus::${library} ${catch_main} ${ARGN})
  # Tests run side by side, where a thread that spins while it waits would starve the others.
  catch_discover_tests(${target} TEST_PREFIX ${library}.
                       PROPERTIES LABELS ${library} TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

gradus_add_tests(autograd test_op_table)
target_include_directories(autograd_tests PRIVATE ${PROJECT_SOURCE_DIR}/autograd/src) # the passes
gradus_add_tests(nn)
add_subdirectory(cuda)
if(TARGET gradus_distributed)
  add_subdirectory(distributed)
endif()
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
add_subdirectory(project)
add_subdirectory(viewer)
if(TARGET gradus_command)
  add_subdirectory(cli)
endif()
