file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(tracehub_server STATIC ${sources})
target_link_libraries(tracehub_server PUBLIC tracehub_reader tracehub_writer PRIVATE civetweb)
tracehub_embed(tracehub_server th_web_files web *.html *.js *.css *.svg)

add_executable(tracehub main.c)
target_link_libraries(tracehub PRIVATE tracehub_server)
set_target_properties(tracehub PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
