# The tests that need a GPU. Without one, or in a build without CUDA, they report as skipped.

gradus_add_program(with_gpu with_gpu.cpp)

function(gradus_add_gpu_test name shards program)
  math(EXPR last "${shards} - 1")
  foreach(shard RANGE ${last})
    set(test "cuda.${name} ${shard}")
    add_test(NAME ${test} COMMAND with_gpu ${shard} ${shards} $<TARGET_FILE:${program}> ${ARGN})
    set_tests_properties(${test} PROPERTIES LABELS cuda TIMEOUT 1800 SKIP_RETURN_CODE 77 ENVIRONMENT
                                            OMP_WAIT_POLICY=passive)
  endforeach()
endfunction()

gradus_add_gpu_test("the op table and random programs, part" 32 autograd_tests "[table],[device]")
gradus_add_gpu_test("devices and scripts" 1 autograd_tests "[gpu]")
gradus_add_gpu_test("networks" 1 nn_tests "[gpu]")
