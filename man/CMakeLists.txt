add_executable(fill_man_page fill_man_page.c)
target_link_libraries(fill_man_page PRIVATE arl_options)

set(template ${CMAKE_CURRENT_SOURCE_DIR}/agent-rate-limit.1.in)
add_custom_command(OUTPUT agent-rate-limit.1
                   COMMAND fill_man_page < ${template} > agent-rate-limit.1
                   DEPENDS fill_man_page ${template}
                   VERBATIM)
add_custom_target(man_page ALL DEPENDS agent-rate-limit.1)
