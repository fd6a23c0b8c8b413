find_package(PkgConfig REQUIRED)
pkg_check_modules(libevent_core REQUIRED IMPORTED_TARGET libevent_core)
pkg_check_modules(cli_libraries REQUIRED IMPORTED_TARGET yaml-0.1 json-c)

add_compile_definitions(_GNU_SOURCE)
# Together these take about 2% off the proxy's time for a small request.
add_compile_options(-fno-plt)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
# In this order, since the core has a clock.h and a log.h of its own.
include_directories(. ${PROJECT_SOURCE_DIR}/src/core)

# The clock and the log, which every part of the program uses.
add_library(arl_host STATIC clock.c log.c)
target_link_libraries(arl_host PUBLIC arl_core PkgConfig::libevent_core)

add_subdirectory(store)

add_library(arl_runtime STATIC runtime.c)
target_link_libraries(arl_runtime PUBLIC arl_host PRIVATE arl_store)

add_subdirectory(proxy)

# The commands and flags, from which the man page is made as well.
add_library(arl_options STATIC options.c)
target_include_directories(arl_options INTERFACE .)
target_link_libraries(arl_options PUBLIC arl_core)

file(GLOB sources CONFIGURE_DEPENDS commands/*.c config/*.c)
add_executable(agent-rate-limit main.c arguments.c help.c ${sources})
target_link_libraries(agent-rate-limit PRIVATE
                      arl_options arl_proxy arl_runtime PkgConfig::cli_libraries)
set_target_properties(agent-rate-limit PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
