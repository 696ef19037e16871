# Turns the viewer's source files into the function page_template().

# The text of page.html, with each style sheet and script in place of the tag that names it.
function(gradus_inline_page folder result)
  file(READ ${folder}/page.html page)
  string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[^\"]+\" />|<script src=\"[^\"]+\"></script>"
               tags "${page}")
  foreach(tag IN LISTS tags)
    string(REGEX MATCH "[a-z_]+\\.(css|js)" name "${tag}")
    set(element script)
    if(CMAKE_MATCH_1 STREQUAL css)
      set(element style)
    endif()
    file(READ ${folder}/${name} content)
    string(REPLACE "${tag}" "<${element}>\n${content}</${element}>" page "${page}")
  endforeach()
  set(${result} "${page}" PARENT_SCOPE)
endfunction()

function(gradus_embed_viewer target folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  gradus_inline_page(${folder} page)
  # A compiler need not take a literal of over 65,536 characters, so each script starts a new one.
  string(REPLACE "<script>" ")page\", R\"page(<script>" pieces "${page}")
  file(CONFIGURE OUTPUT page_template.cpp @ONLY CONTENT [[
#include "inspect/page/template.hpp"
std::string gradus::detail::page_template() {  // NOLINT(readability-function-size)
  std::string page;
  for (const char* piece : {R"page(@pieces@)page"}) page += piece;
  return page;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
endfunction()
