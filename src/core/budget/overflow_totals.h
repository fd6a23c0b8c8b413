/* overflow_totals.h: where a pool's requests have gone instead, as this process saw it. */
#ifndef ARL_OVERFLOW_TOTALS_H
#define ARL_OVERFLOW_TOTALS_H

#include "quota/quota.h"

typedef struct arl_overflow_total {
    const arl_route *to;
    int64_t requests;
    int64_t last_ms;
    int64_t logged_ms;
} arl_overflow_total;

typedef struct arl_overflow_totals {
    size_t count;
    arl_overflow_total of[ARL_MAX_OVERFLOW];
} arl_overflow_totals;

bool arl_overflow_is_same(const arl_route *one, const arl_route *other);

/* Counts one request. Returns its row, or NULL without memory. */
arl_overflow_total *arl_overflow_count(arl_quota *quota, const arl_route *from,
                                       const arl_route *to);

void arl_overflow_free_all(arl_quota *quota);

#endif
