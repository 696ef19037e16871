# The settings that the project's targets share.

# Warnings and sanitizers, for libraries and programs alike.
function(gradus_check_target target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic
                                           $<$<BOOL:${GRADUS_WERROR}>:-Werror>)
  if(GRADUS_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${GRADUS_SANITIZE}
                                             -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${GRADUS_SANITIZE})
  endif()
endfunction()

# The library gradus::<name>, from the calling folder's src/ and include/. EXPORT names another
# export set for it.
function(gradus_add_library name)
  set(target gradus_${name})
  cmake_parse_arguments(PARSE_ARGV 1 its "" EXPORT "")
  if(NOT its_EXPORT)
    set(its_EXPORT gradus-targets)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/kernels/cuda/") # cuda.cmake adds those
  add_library(${target} ${sources})
  add_library(gradus::${name} ALIAS ${target})
  set_target_properties(
    ${target}
    PROPERTIES EXPORT_NAME ${name}
               POSITION_INDEPENDENT_CODE ON
               VERSION ${PROJECT_VERSION}
               INSTALL_RPATH $ORIGIN)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(
    ${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  # A parent project that chooses no build type still gets an optimised Gradus.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3 -DNDEBUG> -fno-semantic-interposition)
  # Most sources are short, and would spend their time on these.
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <functional> <mutex>
                            <unordered_map> <gradus/extend.hpp>)
  gradus_check_target(${target})
  if(GRADUS_INSTALL)
    install(TARGETS ${target} EXPORT ${its_EXPORT})
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

# A program of the project's own, from the sources given, linked to both libraries.
function(gradus_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE gradus::nn)
  gradus_check_target(${target})
endfunction()
