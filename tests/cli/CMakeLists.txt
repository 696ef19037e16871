# Registers each function test_* of cases.sh as a test of the `gradus` command.

set(script ${CMAKE_CURRENT_SOURCE_DIR}/cases.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(STRINGS ${script} definitions REGEX "^test_")
foreach(definition IN LISTS definitions)
  string(REGEX MATCH "^test_([a-z_]+)" case "${definition}")
  string(REPLACE _ " " name "cli.${CMAKE_MATCH_1}")
  add_test(NAME ${name} COMMAND bash ${script} $<TARGET_FILE:gradus_command> ${case})
  set_tests_properties(${name} PROPERTIES LABELS cli TIMEOUT 120 SKIP_RETURN_CODE 77)
endforeach()
