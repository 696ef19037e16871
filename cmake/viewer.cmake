# Turns the viewer's source files into the function page_template().

function(gradus_embed_viewer target folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  file(READ ${folder}/page.html page)
  file(CONFIGURE OUTPUT page_template.cpp @ONLY CONTENT [[
#include "inspect/page/template.hpp"
std::string_view gradus::detail::page_template() { return R"page(@page@)page"; }
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
endfunction()
