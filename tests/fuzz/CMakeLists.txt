# Each fuzz_*.c is one libFuzzer program. Other builds only compile them, to keep them checked.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz_support STATIC support.c)
target_link_libraries(fuzz_support PUBLIC tracehub_server test_support)

if(NOT TRACEHUB_SANITIZE MATCHES fuzzer)
  add_library(fuzzers OBJECT ${targets})
  target_link_libraries(fuzzers PRIVATE fuzz_support)
  return()
endif()

add_custom_target(fuzzers)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_support -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
