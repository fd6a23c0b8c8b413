/* metering.h: how much of a known limit is in use, counted the provider's way. */
#ifndef ARL_METERING_H
#define ARL_METERING_H

#include "quota/quota.h"

typedef struct arl_bound {
    int64_t limit; /* ARL_UNLIMITED if there is none, or it is not enforced. */
    int64_t most;  /* What `limit` may rise to while nothing is refused. */
    int64_t period_ms;
    arl_meter meter; /* Never ARL_METER_UNKNOWN. */
    arl_source source;
    bool on_lane; /* The lane alone is held to it, and not its pool. */
} arl_bound;

typedef struct arl_use {
    int64_t used;
    double falls_per_ms; /* For a bucket; else 0. */
    int64_t falls_ms;    /* When it next falls other than by that or by the window; or ARL_NEVER. */
} arl_use;

static inline const arl_load *arl_metering_load(const arl_lane *lane, const arl_bound *bound)
{
    return bound->on_lane ? &lane->load : &lane->pool->load;
}

arl_use arl_metering_use(const arl_quota *quota, const arl_lane *lane, arl_measure measure,
                         const arl_bound *bound, int64_t at_ms);

/* The most of our own use that a provider's window can have held at any time since `from_ms`. */
int64_t arl_metering_most_counted(const arl_quota *quota, const arl_lane *lane, arl_measure measure,
                                  const arl_bound *bound, int64_t from_ms);

/* How much of `measure` some events are, under a pool's rules. */
int64_t arl_metering_amount(const arl_limits *limits, const arl_events *events,
                            arl_measure measure);

/* When the clock's period that holds `at_ms` began. */
int64_t arl_metering_period_start_ms(const arl_quota *quota, int64_t period_ms, int64_t at_ms);

/* Keeps the bucket of `bound` refilling by `per_period`. A new one is filled from the traffic. */
void arl_metering_run_bucket(const arl_quota *quota, arl_lane *lane, arl_measure measure,
                             const arl_bound *bound, double per_period);

/* Sets the level of one of the lane's own buckets. */
void arl_metering_set_level(arl_lane *lane, arl_measure measure, double level, int64_t at_ms);

#endif
