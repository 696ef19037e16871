# Uses Gradus from another project: WAY is "packaged" (from the build in BUILT) or "fetched" (from
# the sources in ROOT).
cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(scratch ${CMAKE_CURRENT_BINARY_DIR}/${WAY})
file(REMOVE_RECURSE ${scratch})

# The consumer must find the compiler and the dependencies that Gradus was built with.
load_cache(${BUILT} READ_WITH_PREFIX "" CMAKE_GENERATOR CMAKE_CXX_COMPILER fmt_DIR hwy_DIR)
set(configure
    ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${scratch}/build -G ${CMAKE_GENERATOR}
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -Dfmt_DIR=${fmt_DIR} -Dhwy_DIR=${hwy_DIR})

if(WAY STREQUAL "fetched")
  # Building would only compile the same libraries again.
  run(${configure} -DFETCH_FROM=${ROOT})
else()
  # CPack installs into one folder and the archive is unpacked in another, so no path may be fixed.
  run(${CMAKE_CPACK_COMMAND} --config ${BUILT}/CPackConfig.cmake -C ${CONFIG} -G TGZ -B ${scratch}
      -D CPACK_PACKAGE_FILE_NAME=prefix)
  file(REMOVE_RECURSE ${scratch}/_CPack_Packages)
  file(ARCHIVE_EXTRACT INPUT ${scratch}/prefix.tar.gz DESTINATION ${scratch})
  run(${configure} -DCMAKE_PREFIX_PATH=${scratch}/prefix)
  run(${CMAKE_COMMAND} --build ${scratch}/build --target run_consumer)
endif()
