gradus_add_library(nn)
target_link_libraries(gradus_nn PUBLIC gradus::autograd)
if(ZLIB_FOUND)
  target_link_libraries(gradus_nn PRIVATE ZLIB::ZLIB)
  target_compile_definitions(gradus_nn PUBLIC $<BUILD_INTERFACE:GRADUS_HAS_ZLIB>) # tests read it
endif()
