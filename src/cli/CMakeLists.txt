find_package(PkgConfig REQUIRED)
pkg_check_modules(libevent_core REQUIRED IMPORTED_TARGET libevent_core)

add_compile_definitions(_GNU_SOURCE)
include_directories(. ${PROJECT_SOURCE_DIR}/src/core)

# The clock and the log, which every part of the program uses.
add_library(arl_host STATIC clock.c log.c)
target_link_libraries(arl_host PUBLIC arl_core PkgConfig::libevent_core)

add_library(arl_runtime STATIC runtime.c)
target_link_libraries(arl_runtime PUBLIC arl_host)

foreach(part store proxy)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
