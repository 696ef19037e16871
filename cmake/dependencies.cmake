# Finds the dependencies. Only fmt and Highway are required; each other one brings a feature.

include(FeatureSummary)

find_package(fmt 9 QUIET)
find_package(hwy 1.0 QUIET)
if(NOT fmt_FOUND OR NOT hwy_FOUND)
  message(FATAL_ERROR "Gradus needs fmt 9 and Highway 1.0, or newer. "
                      "On Debian and Ubuntu: apt-get install libfmt-dev libhwy-dev")
endif()
find_package(Threads REQUIRED)

find_package(OpenMP QUIET COMPONENTS CXX)
add_feature_info(threads OpenMP_CXX_FOUND "kernels use one core without OpenMP (libomp-dev)")

find_package(Eigen3 QUIET NO_MODULE)
add_feature_info(linalg Eigen3_FOUND "gradus::linalg needs Eigen (libeigen3-dev)")

find_package(ZLIB QUIET)
add_feature_info(gzip ZLIB_FOUND "gzipped files need zlib (zlib1g-dev)")

find_package(nlohmann_json 3.8 QUIET)
add_feature_info(safetensors nlohmann_json_FOUND "saving models needs JSON (nlohmann-json3-dev)")

set(MPI_CXX_SKIP_MPICXX ON) # only the C interface is used
find_package(MPI QUIET COMPONENTS CXX)
add_feature_info(distributed MPI_CXX_FOUND "gradus::distributed needs MPI (libopenmpi-dev)")

# Neither has a CMake package on Debian.
find_path(GRADUS_CSV_INCLUDE_DIR csv.h)
find_library(GRADUS_CSV_LIBRARY csv)
find_path(GRADUS_UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(GRADUS_UTF8PROC_LIBRARY utf8proc)
if(GRADUS_CSV_INCLUDE_DIR AND GRADUS_CSV_LIBRARY
   AND GRADUS_UTF8PROC_INCLUDE_DIR AND GRADUS_UTF8PROC_LIBRARY)
  set(gradus_has_csv ON)
endif()
add_feature_info(tables gradus_has_csv "read_csv needs libcsv-dev and libutf8proc-dev")

if(GRADUS_CUDA)
  find_package(CUDAToolkit 13 REQUIRED)
  find_path(GRADUS_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
  find_library(GRADUS_CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
endif()
add_feature_info(cuda GRADUS_CUDA "the GPU needs -DGRADUS_CUDA=ON, CUDA 13 and cuDNN 9")

if(PROJECT_IS_TOP_LEVEL)
  find_package(CLI11 2 QUIET)
  add_feature_info(command CLI11_FOUND "the gradus command needs CLI11 (libcli11-dev)")
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  find_package(Catch2 QUIET)
  add_feature_info(tests Catch2_FOUND "the tests need Catch2, version 2 or 3 (catch2)")
endif()
