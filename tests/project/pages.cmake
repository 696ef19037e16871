# Tests every ```cpp block of the README and of docs/. There are three kinds of block:
# - after a line `<!-- excerpt: PATH -->`, it must be in that source file, word for word;
# - with `int main` in it, it is a program, which is built and run;
# - any other is the body of a function, which must compile. After a line
#   `<!-- needs: distributed -->`, it is left out of a build without that library.
# The blocks are copied out when CMake runs, and built by the tests.

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/docs/*.md)
set(blocks_dir ${CMAKE_CURRENT_BINARY_DIR}/blocks)
set(function_bodies "#include <gradus/io.hpp>\n#include <gradus/nn.hpp>\nusing namespace gradus;\n")
if(TARGET gradus_distributed)
  string(PREPEND function_bodies "#include <gradus/distributed.hpp>\n")
endif()
add_custom_target(page_code)

# Leaves an unchanged file alone, so that it is not built again.
function(write_block name text)
  file(CONFIGURE OUTPUT ${blocks_dir}/${name} CONTENT "@text@" @ONLY)
endfunction()

function(build_with_page_code target)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  # An example may name a result just to show its type.
  target_compile_options(${target} PRIVATE -O0 -Wno-unused)
  add_dependencies(page_code ${target})
endfunction()

# `before` is all the text of the page up to the block's first line.
function(add_block page before code)
  string(REGEX REPLACE "[^\n]" "" line_ends "${before}")
  string(LENGTH "\n${line_ends}" line)
  string(MAKE_C_IDENTIFIER ${page}_${line} name)
  set(located_code "#line ${line} \"${PROJECT_SOURCE_DIR}/${page}\"\n${code}")

  if(before MATCHES "<!-- excerpt: ([^ ]+) -->\n+```cpp\n$")
    write_block(${name}.txt "${code}")
    add_project_test(
      "${page}:${line} is in ${CMAKE_MATCH_1}"
      COMMAND ${CMAKE_COMMAND} -DEXCERPT=${blocks_dir}/${name}.txt
              -DSOURCE=${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1}
              -P ${CMAKE_CURRENT_SOURCE_DIR}/check_excerpt.cmake)
  elseif(code MATCHES "int main")
    write_block(${name}.cpp "${located_code}")
    gradus_add_program(${name} ${blocks_dir}/${name}.cpp)
    build_with_page_code(${name})
    add_project_test("${page}:${line} runs" COMMAND ${name} PROPERTIES FIXTURES_REQUIRED page_code)
  elseif(TARGET gradus_distributed OR NOT before MATCHES "<!-- needs: distributed -->\n+```cpp\n$")
    set(function_bodies "${function_bodies}void ${name}() {\n${located_code}}\n" PARENT_SCOPE)
  endif()
endfunction()

foreach(page IN LISTS pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} rest)
  set(before "")
  string(FIND "${rest}" "```cpp\n" fence)
  while(fence GREATER_EQUAL 0)
    math(EXPR start "${fence} + 7")
    string(SUBSTRING "${rest}" 0 ${start} passed)
    string(APPEND before "${passed}")
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} code)
    add_block(${page} "${before}" "${code}")
    string(FIND "${rest}" "```cpp\n" fence)
  endwhile()
endforeach()

write_block(function_bodies.cpp "${function_bodies}")
add_library(page_function_bodies OBJECT ${blocks_dir}/function_bodies.cpp)
target_link_libraries(page_function_bodies PRIVATE gradus::nn
                                                   $<TARGET_NAME_IF_EXISTS:gradus_distributed>)
gradus_check_target(page_function_bodies)
build_with_page_code(page_function_bodies)

add_project_test(
  "the code in the pages compiles"
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --config $<CONFIG> --target page_code
  PROPERTIES FIXTURES_SETUP page_code RESOURCE_LOCK build_tree)
