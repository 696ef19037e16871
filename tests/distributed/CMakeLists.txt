# One program, run on several numbers of ranks, and with each way in which a rank can fail.

add_executable(distributed_tests training.cpp)
gradus_use_catch(distributed_tests)
target_precompile_headers(distributed_tests REUSE_FROM test_header)
target_link_libraries(distributed_tests PRIVATE gradus::distributed ${catch_main})

# Open MPI's settings: any user and any number of cores will do, and nothing leaves the machine.
set(environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMP_WAIT_POLICY=passive
    LSAN_OPTIONS=detect_leaks=0) # it never frees its own tables

function(add_distributed_test name)
  add_test(NAME "distributed.${name}" COMMAND ${ARGN})
  set_tests_properties("distributed.${name}" PROPERTIES LABELS distributed TIMEOUT 120
                                                        ENVIRONMENT "${environment}")
endfunction()

set(program $<TARGET_FILE:distributed_tests>)
add_distributed_test("alone" ${program})
if(NOT MPIEXEC_EXECUTABLE)
  return()
endif()
foreach(ranks IN ITEMS 2 3)
  # Catch2 v3 would shuffle the cases, differently on each rank.
  add_distributed_test("on ${ranks} ranks" ${MPIEXEC_EXECUTABLE} -n ${ranks} ${program} --order decl)
endforeach()
if(nlohmann_json_FOUND)
  add_distributed_test("a failing rank ends the job, which resumes on other ranks"
                       bash ${CMAKE_CURRENT_SOURCE_DIR}/failures.sh ${MPIEXEC_EXECUTABLE} ${program})
endif()
