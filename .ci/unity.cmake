# Compiles groups of sources as one, since a build would spend most of its time on the same headers
# again and again. The price is that a name in an unnamed namespace must be unique within its group.
# Pass this file as CMAKE_PROJECT_gradus_INCLUDE. ONLY_READ is for clang-tidy, which does best
# with the largest groups, while an optimising compiler would take far longer over those.

set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)

function(group_sources target)
  set(parts "src/(kernels/cuda|inspect)")
  if(NOT ONLY_READ)
    set(parts "autograd/src/[a-z]+/|nn/src/(csv|io|plot|table)/")
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes a kernel's source once for each target, so such a file must stand alone.
    file(STRINGS ${source} includes_itself REGEX "define HWY_TARGET_INCLUDE")
    if(NOT includes_itself)
      string(REGEX MATCH "${parts}" part ${source})
      string(MAKE_C_IDENTIFIER "${target}${part}" group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                  PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# One source that holds all programs of the folders given, each in a namespace, after their headers.
function(group_programs)
  set(headers "")
  set(programs "")
  foreach(folder IN LISTS ARGN)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      get_target_property(source ${target} SOURCES)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/${folder})
      cmake_path(GET source PARENT_PATH own_folder)
      list(APPEND include_folders ${own_folder})
      file(STRINGS ${source} includes REGEX "^#include")
      list(JOIN includes "\n" includes)
      string(APPEND headers "${includes}\n")
      string(APPEND programs "namespace in_${target} {\n#include \"${source}\"\n}\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT programs.cpp CONTENT "// NOLINTBEGIN\n@headers@@programs@// NOLINTEND\n" @ONLY)
  add_library(programs OBJECT ${PROJECT_BINARY_DIR}/programs.cpp)
  target_include_directories(programs PRIVATE ${include_folders})
  target_link_libraries(programs PRIVATE gradus::nn $<TARGET_NAME_IF_EXISTS:gradus_distributed>)
endfunction()

function(group_all_sources)
  foreach(target IN ITEMS gradus_autograd gradus_nn gradus_distributed autograd_tests nn_tests
                          test_op_table)
    if(TARGET ${target})
      group_sources(${target})
    endif()
  endforeach()
  if(ONLY_READ)
    group_programs(examples tools/bench tests/viewer)
  endif()
endfunction()

cmake_language(DEFER CALL group_all_sources) # the targets do not exist yet
