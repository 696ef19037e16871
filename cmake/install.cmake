# The files that let find_package(gradus) find an installed copy, and the packages that hold one.

if(NOT GRADUS_INSTALL)
  return()
endif()

# The public headers use fmt, whose major versions do not link with one another.
string(REGEX MATCH "^[0-9]+" fmt_major "${fmt_VERSION}")
math(EXPR next_fmt_major "${fmt_major} + 1")

# A static library leaves its own dependencies for the user's program to link.
set(linked_files "")
if(gradus_has_csv AND NOT BUILD_SHARED_LIBS)
  set(linked_files ${GRADUS_CSV_LIBRARY} ${GRADUS_UTF8PROC_LIBRARY})
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gradus)
install(EXPORT gradus-targets NAMESPACE gradus:: DESTINATION ${package_dir})
if(TARGET gradus_distributed)
  install(EXPORT gradus-distributed-targets NAMESPACE gradus:: DESTINATION ${package_dir})
endif()
configure_package_config_file(cmake/gradus-config.cmake.in gradus-config.cmake
                              INSTALL_DESTINATION ${package_dir})
# Before 1.0, a minor release may change the interface.
write_basic_package_version_file(gradus-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gradus-config.cmake
              ${PROJECT_BINARY_DIR}/gradus-config-version.cmake DESTINATION ${package_dir})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The Gradus maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Tensors with derivatives of any order, a network library, and the gradus command.")
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/node_modules/" "^${PROJECT_SOURCE_DIR}/(build|out)/")
set(CPACK_VERBATIM_VARIABLES ON)

# dpkg-shlibdeps finds what the command needs to run. These are what a user's program needs to link.
find_program(GRADUS_SHLIBDEPS dpkg-shlibdeps)
if(GRADUS_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(depends "libfmt-dev (>= ${fmt_major})" "libfmt-dev (<< ${next_fmt_major})" libhwy-dev)
if(OpenMP_CXX_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  string(REGEX MATCH "^[0-9]+" clang_major ${CMAKE_CXX_COMPILER_VERSION})
  list(APPEND depends libomp-${clang_major}-dev)
endif()
if(ZLIB_FOUND)
  list(APPEND depends zlib1g-dev)
endif()
if(linked_files)
  list(APPEND depends libcsv-dev libutf8proc-dev)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, cmake, graphviz")
if(TARGET gradus_distributed)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev, openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
