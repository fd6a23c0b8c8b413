#include "budget/overflow_totals.h"

#include <stdlib.h>
#include <string.h>

#include "budget/consumption.h"

bool arl_overflow_is_same(const arl_route *one, const arl_route *other)
{
    return strcmp(one->provider, other->provider) == 0 && strcmp(one->model, other->model) == 0;
}

/* When all rows are taken, the one that was used longest ago starts again. */
static arl_overflow_total *row_for(arl_overflow_totals *totals, const arl_route *to)
{
    arl_overflow_total *oldest = totals->of;
    for (arl_overflow_total *row = totals->of; row < totals->of + totals->count; row++) {
        if (arl_overflow_is_same(row->to, to)) {
            return row;
        }
        oldest = row->last_ms < oldest->last_ms ? row : oldest;
    }
    arl_overflow_total *row =
        totals->count < ARL_MAX_OVERFLOW ? &totals->of[totals->count++] : oldest;
    *row = (arl_overflow_total){.to = to};
    return row;
}

arl_overflow_total *arl_overflow_count(arl_quota *quota, const arl_route *from, const arl_route *to)
{
    arl_pool *pool = from->lane->pool;
    arl_consumption_count_overflow(quota, from->lane);
    if (!pool->overflows && (pool->overflows = calloc(1, sizeof *pool->overflows)) == NULL) {
        return NULL;
    }
    arl_overflow_total *row = row_for(pool->overflows, to);
    row->requests++;
    row->last_ms = quota->now_ms;
    return row;
}

void arl_overflow_free_all(arl_quota *quota)
{
    ARL_EACH (link, &quota->pool_list) {
        arl_pool *pool = ARL_ITEM(link, arl_pool, in_quota);
        free(pool->overflows);
        pool->overflows = NULL;
    }
}
