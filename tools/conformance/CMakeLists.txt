# Gradus's side of the comparison with PyTorch. conform.py says how to run it.
gradus_add_program(conformance answer.cpp ops.cpp)
target_compile_options(conformance PRIVATE -O0)

# The same ops, timed. time_ops.py says how to run it.
gradus_add_program(time_ops time_ops.cpp ops.cpp)
set_target_properties(time_ops PROPERTIES UNITY_BUILD ON)

# The comparison of layers, losses and optimizers, which conform_layers.py runs.
file(GLOB subjects CONFIGURE_DEPENDS layers/*.cpp)
gradus_add_program(layer_conformance train.cpp ${subjects})
target_include_directories(layer_conformance PRIVATE .)
target_compile_options(layer_conformance PRIVATE -O0)
set_target_properties(layer_conformance PROPERTIES UNITY_BUILD ON) # they share nearly every header

# The same, timed. time_layers.py says how to run it.
gradus_add_program(time_layers time_layers.cpp layers/dense.cpp layers/losses.cpp layers/optimizers.cpp)
target_include_directories(time_layers PRIVATE .)
target_compile_options(time_layers PRIVATE -O0)
set_target_properties(time_layers PROPERTIES UNITY_BUILD ON)

# The same for files, which conform_files.py runs.
gradus_add_program(file_conformance files.cpp)
target_compile_options(file_conformance PRIVATE -O0)
