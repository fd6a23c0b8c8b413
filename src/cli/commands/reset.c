#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "host/clock.h"
#include "host/log.h"
#include "status_view.h"

int command_reset(const arguments *given, settings *loaded)
{
    (void)given;
    runtime *visitor = start_observer(loaded);
    if (visitor == NULL) {
        return EXIT_FAILURE;
    }
    arl_limiter *limiter = runtime_limiter(visitor);
    runtime_refresh(visitor);
    arl_limiter_reset(limiter, clock_now_ms());
    runtime_refresh(visitor);

    const char *json = arl_report_json_up_to(limiter, 0, clock_now_ms());
    json_object *snapshot = json != NULL ? json_tokener_parse(json) : NULL;
    arl_text problem = {0};
    const bool ok = snapshot != NULL && !status_view_problem(&problem, snapshot);
    if (ok) {
        puts("Forgot the learned limits. Use and budgets are unchanged.");
    } else {
        log_line("%s", snapshot == NULL || problem.failed ? "out of memory" : problem.bytes);
    }
    arl_text_free(&problem);
    json_object_put(snapshot);
    runtime_close(visitor);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
