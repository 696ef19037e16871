# Compiles groups of sources as one, since clang-tidy and the sanitizer build would spend most of
# their time on the same headers again and again. The price is that a name in an unnamed namespace
# must be unique within its group. Pass this file as CMAKE_PROJECT_gradus_INCLUDE.

set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)

# A group is one folder of the target, or with `by_folder` off the whole target.
function(group_sources target by_folder)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes a kernel's source once for each target, so such a file must stand alone.
    file(STRINGS ${source} includes_itself REGEX "define HWY_TARGET_INCLUDE")
    if(NOT includes_itself)
      set(group ${target})
      if(by_folder)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
      endif()
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

function(group_all_sources)
  group_sources(gradus_autograd ON)
  foreach(target IN ITEMS gradus_nn autograd_tests nn_tests test_op_table)
    group_sources(${target} OFF)
  endforeach()
endfunction()

cmake_language(DEFER CALL group_all_sources) # the targets do not exist yet
