# A libFuzzer program fuzz_<name> for each source here, built only when it is named:
#   cmake -B build/fuzz -DCMAKE_CXX_COMPILER=clang++ -DGRADUS_SANITIZE=address,undefined,fuzzer-no-link
#   cmake --build build/fuzz --target fuzz_tensor_files
#   build/fuzz/tests/fuzz/fuzz_tensor_files -max_total_time=60 $(mktemp -d) tests/fuzz/seeds/tensor_files

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  gradus_add_program(fuzz_${name} ${source})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

set(cli ${PROJECT_SOURCE_DIR}/tools/cli)
target_include_directories(fuzz_expression PRIVATE ${cli})
foreach(name IN ITEMS formula functions given mistake parser tokens)
  target_sources(fuzz_expression PRIVATE ${cli}/${name}.cpp)
endforeach()
