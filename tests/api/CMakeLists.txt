target_compile_definitions(test_support PRIVATE TRACEHUB_PROGRAM="${PROJECT_BINARY_DIR}/tracehub")

# Tests of any folder that run the program, or call its parsers, link this.
add_library(test_program INTERFACE)
target_link_libraries(test_program INTERFACE tracehub_server)
add_dependencies(test_program tracehub)

tracehub_tests(api test_program)
target_link_libraries(api_dropped PRIVATE fault_injector fault_support)
