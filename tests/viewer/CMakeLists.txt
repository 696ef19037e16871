# The program that writes the pages for the browser tests, which `.ci/run viewer` runs.

gradus_add_program(write_pages write_pages.cpp)
target_compile_options(write_pages PRIVATE -O0)
add_test(NAME "viewer.every page is written" COMMAND write_pages ${CMAKE_CURRENT_BINARY_DIR}/pages)
set_tests_properties("viewer.every page is written" PROPERTIES LABELS viewer TIMEOUT 600)
