# The `gradus` command.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gradus_add_program(gradus_command ${sources})
target_link_libraries(gradus_command PRIVATE CLI11::CLI11)

# The small sources share their headers, so they compile as one. CLI11 has a unit to itself, and
# reads a few words once, so optimising it would only slow the build.
set_target_properties(
  gradus_command
  PROPERTIES OUTPUT_NAME gradus
             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
             INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}
             UNITY_BUILD ON
             UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(gradus_command PRIVATE -O1)
set_source_files_properties(
  main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0
                      COMPILE_DEFINITIONS GRADUS_VERSION="${PROJECT_VERSION}")

if(GRADUS_INSTALL)
  install(TARGETS gradus_command)
endif()
