# Tests of the project as a whole: its layers, its package and the code in its pages.

function(add_project_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;PROPERTIES")
  add_test(NAME "project.${name}" COMMAND ${test_COMMAND})
  set_tests_properties("project.${name}" PROPERTIES LABELS project TIMEOUT 600 ${test_PROPERTIES})
endfunction()

add_project_test("each layer includes only those before it"
                 COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
                         -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)

add_project_test("no two libraries have a private type of one name"
                 COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
                         -P ${CMAKE_CURRENT_SOURCE_DIR}/check_names.cmake)

function(add_consumer_test name way)
  add_project_test(
    ${name}
    COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DROOT=${PROJECT_SOURCE_DIR} -DBUILT=${PROJECT_BINARY_DIR}
            -DCONFIG=$<CONFIG> -P ${CMAKE_CURRENT_SOURCE_DIR}/check_consumer.cmake
    PROPERTIES RESOURCE_LOCK build_tree) # with Makefiles, CPack runs make first
endfunction()

if(GRADUS_INSTALL)
  add_consumer_test("a program builds and runs against the unpacked package" packaged)
endif()
add_consumer_test("FetchContent brings the libraries and nothing else" fetched)

if(OpenMP_CXX_FOUND)
  add_executable(own_openmp own_openmp.cpp)
  gradus_check_target(own_openmp)
  target_compile_options(own_openmp PRIVATE -O0)
  target_link_libraries(own_openmp PRIVATE gradus::autograd OpenMP::OpenMP_CXX)
  add_project_test("steps run inside a program's own OpenMP region" COMMAND own_openmp
                   PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT GRADUS_SANITIZE) # a sanitizer brings its own malloc
  gradus_add_program(count_allocations count_allocations.cpp)
  target_compile_options(count_allocations PRIVATE -O0)
  add_project_test("a replay takes no memory from the system" COMMAND count_allocations)
endif()

# Never built here: it only tells clang-tidy and editors how the consumer is compiled.
add_library(consumer_source OBJECT EXCLUDE_FROM_ALL consumer/consumer.cpp)
target_link_libraries(consumer_source PRIVATE gradus::nn)

include(pages.cmake)
