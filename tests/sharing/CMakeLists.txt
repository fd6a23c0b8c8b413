add_executable(store_probe store_probe.c)
target_include_directories(store_probe PRIVATE ${PROJECT_SOURCE_DIR}/src/cli)
target_compile_definitions(store_probe PRIVATE _GNU_SOURCE)
target_link_libraries(store_probe PRIVATE arl_store)
