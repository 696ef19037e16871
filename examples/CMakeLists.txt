# The examples and the lessons. Each source here, in lessons/ or in networks/ is a program, and
# nearly each is a test too, since it fails if one of its claims does not hold.

# They spend their time inside the libraries, so optimising them further would only slow the build.
function(gradus_use_libraries target)
  gradus_check_target(${target})
  target_compile_options(${target} PRIVATE -O1)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE gradus::nn)
endfunction()

add_library(claims OBJECT support/claims.cpp)
gradus_use_libraries(claims)
target_precompile_headers(claims PRIVATE support/claims.hpp)

# These two hold the `main` of the lessons and of the networks.
add_library(course OBJECT lessons/course.cpp)
add_library(example OBJECT networks/example.cpp)
foreach(target IN ITEMS course example)
  gradus_use_libraries(${target})
  target_precompile_headers(${target} REUSE_FROM claims)
endforeach()

# The program `target`, and a test with the label `label` that runs it.
function(gradus_add_example target source label)
  cmake_parse_arguments(PARSE_ARGV 3 the "" "" "LIBRARIES;ARGUMENTS")
  cmake_path(GET source STEM name)
  add_executable(${target} ${source})
  gradus_use_libraries(${target})
  target_link_libraries(${target} PRIVATE ${the_LIBRARIES})
  target_precompile_headers(${target} REUSE_FROM claims)
  add_test(NAME ${label}.${name} COMMAND ${target} ${the_ARGUMENTS})
  set_tests_properties(${label}.${name} PROPERTIES LABELS ${label} TIMEOUT 600 ENVIRONMENT
                                                   OMP_WAIT_POLICY=passive)
endfunction()

# lessons/03_perceptron.cpp becomes lesson_03.
file(GLOB lessons CONFIGURE_DEPENDS lessons/[0-9]*.cpp)
foreach(source IN LISTS lessons)
  cmake_path(GET source STEM name)
  string(REGEX MATCH "^[0-9]+" number ${name})
  gradus_add_example(lesson_${number} ${source} lessons LIBRARIES course claims)
endforeach()

file(GLOB networks CONFIGURE_DEPENDS networks/*.cpp)
list(FILTER networks EXCLUDE REGEX "/example\\.cpp$")
foreach(source IN LISTS networks)
  cmake_path(GET source STEM name)
  gradus_add_example(${name} ${source} networks LIBRARIES example claims ARGUMENTS --quick)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(name MATCHES "^(fashion_mnist|xor)$") # these claim nothing
    gradus_add_program(${name} ${source})
  else()
    gradus_add_example(${name} ${source} examples)
  endif()
endforeach()
if(TARGET gradus_distributed)
  target_link_libraries(fashion_mnist PRIVATE gradus::distributed)
  target_compile_definitions(fashion_mnist PRIVATE WITH_MPI)
endif()
