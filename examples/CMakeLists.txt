# The examples and the lessons. Each source in this folder is a program of the same name.

# A lesson takes its `main` from course.cpp, and fails if one of its claims does not hold. Lessons
# spend their time inside the libraries, so optimising them further would only slow the build.
function(gradus_use_course target)
  gradus_check_target(${target})
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PRIVATE gradus::nn)
endfunction()

add_library(course OBJECT lessons/course.cpp)
gradus_use_course(course)
target_precompile_headers(course PRIVATE lessons/course.hpp)

# lessons/03_perceptron.cpp becomes lesson_03.
file(GLOB lessons CONFIGURE_DEPENDS lessons/[0-9]*.cpp)
foreach(source IN LISTS lessons)
  cmake_path(GET source STEM name)
  string(REGEX MATCH "^[0-9]+" number ${name})
  add_executable(lesson_${number} ${source})
  gradus_use_course(lesson_${number})
  target_link_libraries(lesson_${number} PRIVATE course)
  target_precompile_headers(lesson_${number} REUSE_FROM course)
  add_test(NAME lessons.${name} COMMAND lesson_${number})
  set_tests_properties(lessons.${name} PROPERTIES LABELS lessons TIMEOUT 600)
endforeach()

# These take a moment, and fail if their claim does not hold, so they are tests too.
set(quick_examples black_scholes custom_op gaussian_process newton pendulum physics_informed)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(name IN_LIST quick_examples)
    add_executable(${name} ${source})
    gradus_use_course(${name})
    target_precompile_headers(${name} REUSE_FROM course)
    add_test(NAME examples.${name} COMMAND ${name})
    set_tests_properties(examples.${name} PROPERTIES LABELS examples TIMEOUT 600 ENVIRONMENT
                                                     OMP_WAIT_POLICY=passive)
  else()
    gradus_add_program(${name} ${source})
  endif()
endforeach()
