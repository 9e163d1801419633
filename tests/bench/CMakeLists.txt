# Each C file is one program, built only for the target `benchmarks`.
add_custom_target(benchmarks)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(stem ${source} NAME_WE)
  add_executable(bench_${stem} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${stem} PRIVATE tracehub_reader tracehub_writer)
  add_dependencies(benchmarks bench_${stem})
endforeach()
