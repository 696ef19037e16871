# The files that let find_package(gradus) find an installed copy.

if(NOT GRADUS_INSTALL)
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gradus)
install(EXPORT gradus-targets NAMESPACE gradus:: DESTINATION ${package_dir})
if(TARGET gradus_distributed)
  install(EXPORT gradus-distributed-targets NAMESPACE gradus:: DESTINATION ${package_dir})
endif()
configure_package_config_file(cmake/gradus-config.cmake.in gradus-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(gradus-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gradus-config.cmake
              ${PROJECT_BINARY_DIR}/gradus-config-version.cmake DESTINATION ${package_dir})
