# A user's project, which takes Gradus from an installed package or, given FETCH_FROM, from source.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
include(CTest) # turns BUILD_TESTING on, for this project's tests and not for those of Gradus

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(gradus SOURCE_DIR ${FETCH_FROM})
  FetchContent_MakeAvailable(gradus)
  get_directory_property(folders DIRECTORY ${gradus_SOURCE_DIR} SUBDIRECTORIES)
  list(FILTER folders EXCLUDE REGEX "/(autograd|nn|distributed)$")
  if(folders)
    message(FATAL_ERROR "Gradus also added ${folders}")
  endif()
else()
  find_package(gradus REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE gradus::nn)
add_custom_target(run_consumer COMMAND consumer)
