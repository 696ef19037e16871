# An export set of its own lets a machine without MPI use the rest of an installed package.
gradus_add_library(distributed EXPORT gradus-distributed-targets)
target_link_libraries(gradus_distributed PUBLIC gradus::nn PRIVATE MPI::MPI_CXX)
set_target_properties(gradus_distributed PROPERTIES DISABLE_PRECOMPILE_HEADERS ON) # too few sources
