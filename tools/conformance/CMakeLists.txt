# Gradus's side of the comparison with PyTorch. conform.py says how to run it.
gradus_add_program(conformance answer.cpp ops.cpp)
target_compile_options(conformance PRIVATE -O0)
