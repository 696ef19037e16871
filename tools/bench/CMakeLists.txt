gradus_add_program(gradus_steps gradus_steps.cpp)
gradus_add_program(transforms transforms.cpp)
gradus_add_program(latency latency.cpp)
