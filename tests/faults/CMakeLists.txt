# inject.c takes the place of C library functions in every program of this folder. It runs before
# a sanitizer is ready, so it is built without one.
add_library(fault_injector OBJECT inject.c)
target_include_directories(fault_injector PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(fault_injector PRIVATE -fno-sanitize=all -fno-builtin)
target_link_libraries(fault_injector PUBLIC PkgConfig::sqlite3 ${CMAKE_DL_LIBS})

add_executable(faulty_tracehub ${PROJECT_SOURCE_DIR}/server/main.c)
target_link_libraries(faulty_tracehub PRIVATE fault_injector tracehub_server)

add_library(fault_support STATIC support.c)
target_compile_definitions(fault_support PRIVATE FAULTY_PROGRAM="$<TARGET_FILE:faulty_tracehub>")
target_link_libraries(fault_support PUBLIC test_program test_support)
add_dependencies(fault_support faulty_tracehub)

tracehub_tests(faults fault_injector fault_support)
if(TRACEHUB_SANITIZE MATCHES thread)
  # It takes minutes there, and makes one request at a time, in which there is little to race.
  set_tests_properties(faults_server PROPERTIES DISABLED ON)
endif()
