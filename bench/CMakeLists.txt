file(GLOB sim_sources CONFIGURE_DEPENDS sim/*.c)
list(FILTER sim_sources EXCLUDE REGEX "main\\.c$")
add_library(arl_simulator STATIC ${sim_sources})
target_include_directories(arl_simulator PUBLIC sim)
target_link_libraries(arl_simulator PUBLIC arl_core)

add_executable(arl_sim sim/main.c)
target_link_libraries(arl_sim PRIVATE arl_simulator)

add_executable(arl_bench_core core.c)
target_compile_definitions(arl_bench_core PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(arl_bench_core PRIVATE arl_simulator)
