#include "report/dismissal.h"

#include "base/arithmetic.h"
#include "report/budgets.h"
#include "report/wording.h"

void arl_dismissal_write(const arl_quota *quota, const arl_call *call, arl_text *text)
{
    if (call->dismissal.reason == ARL_FOR_BUDGET) {
        arl_budgets_write_closure(quota, call->waiter.lane->pool, &call->closure, text);
        arl_text_add(text, ".");
        return;
    }
    arl_text_format(text,
                    "{p} has no room for it within "
                    "maxWaitMs, which is {d}s ({s}). Try again in {i}s.",
                    call->waiter.lane->pool->name, (double)call->route->max_wait_ms / 1000,
                    arl_wording_reason(call->dismissal.reason),
                    arl_whole_seconds(call->dismissal.retry_after_ms));
}
