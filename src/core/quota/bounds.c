#include "quota/bounds.h"

#include <string.h>

#include "quota/window.h"

/* How far above what was answered a limit that gives way stays. This much may be refused at once
 * when the real limit is met, and answers come within seconds, so it doubles in five of those. */
static const double headroom = 1.15;

static int64_t or_unlimited(int64_t limit)
{
    return limit > 0 ? limit : ARL_UNLIMITED;
}

static arl_meter meter_of(const arl_lane *lane, arl_measure measure)
{
    const arl_limits *limits = &lane->pool->limits;
    arl_meter meter = limits->meter;
    if (!limits->meter_is_set && !lane->pool->is_adaptive) {
        meter = ARL_METER_UNKNOWN;
    } else if (!limits->meter_is_set && lane->taught.meter[measure] != ARL_METER_UNKNOWN) {
        meter = lane->taught.meter[measure];
    }
    return meter == ARL_METER_UNKNOWN ? ARL_METER_SLIDING : meter;
}

arl_bound arl_bounds_stated(const arl_lane *lane, arl_measure measure)
{
    const int64_t limit = or_unlimited(lane->taught.stated.of[measure]);
    return (arl_bound){limit,      limit, lane->taught.period_ms[measure], meter_of(lane, measure),
                       ARL_STATED, true};
}

/* Input and output limits leave no use for a guess at their sum. */
static bool is_replaced(const arl_lane *lane, arl_measure measure)
{
    const int64_t *stated = lane->taught.stated.of;
    return stated[measure] > 0 || (measure == ARL_TOKENS && stated[ARL_INPUT_TOKENS] > 0);
}

static arl_bound default_bound(const arl_lane *lane, arl_measure measure, arl_bound bound)
{
    const arl_pool *pool = lane->pool;
    const bool is_asleep =
        measure == ARL_TOKENS && pool->limits.has_no_token_limit && !lane->default_woke_ms;
    bound.source = ARL_DEFAULT;
    bound.limit = is_asleep || is_replaced(lane, measure) ? ARL_UNLIMITED : bound.limit;
    bound.most = pool->is_adaptive ? ARL_UNLIMITED : bound.limit;
    bound.meter = pool->is_adaptive ? ARL_METER_SLIDING : bound.meter;
    /* A model with a high stated limit must not use up the default of the others. */
    bound.on_lane = pool->stating_lanes[measure] > 0;
    return bound;
}

arl_bound arl_bounds_configured(const arl_lane *lane, arl_measure measure)
{
    const arl_pool *pool = lane->pool;
    const int64_t start = pool->in_force.of[measure];
    arl_bound bound = {start,          start, pool->limits.window_ms, meter_of(lane, measure),
                       ARL_CONFIGURED, false};
    if (start == ARL_UNLIMITED) {
        return bound;
    }
    if (!pool->limits.is_set[measure]) {
        bound = default_bound(lane, measure, bound);
    } else if (pool->is_adaptive && !pool->limits.safety_factor_is_set) {
        bound.most = pool->limits.limit[measure];
    }
    const double proven = (double)arl_metering_load(lane, &bound)->proven.of[measure];
    bound.limit = arl_clamp(arl_round(headroom * proven), bound.limit, bound.most);
    return bound;
}

int64_t arl_bounds_firm(const arl_lane *lane, arl_measure measure)
{
    return arl_min(arl_bounds_configured(lane, measure).most,
                   or_unlimited(lane->taught.stated.of[measure]));
}

int64_t arl_bounds_in_force(const arl_lane *lane, arl_measure measure)
{
    const arl_taught *taught = &lane->taught;
    int64_t limit = arl_min(arl_bounds_configured(lane, measure).limit,
                            or_unlimited(taught->believed.of[measure]));
    if (taught->stated.of[measure] > 0) {
        const double periods =
            (double)lane->pool->limits.window_ms / (double)taught->period_ms[measure];
        const double stated =
            (double)taught->stated.of[measure] * (measure < ARL_CONCURRENCY ? periods : 1);
        limit = arl_clamp(arl_round(stated), 1, limit);
    }
    return limit;
}

/* Adds what the lane was taught to its pool's counts, or with -1 takes it out. */
static void count_lane(arl_pool *pool, const arl_lane *lane, int32_t change)
{
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        pool->stating_lanes[measure] += is_replaced(lane, measure) ? change : 0;
    }
    pool->cache_skipping_lanes += lane->taught.skips_cache_reads ? change : 0;
}

static void settle_cache_reads(arl_pool *pool)
{
    const bool skips = pool->cache_skipping_lanes > 0 && !pool->limits.cache_reads_is_set;
    arl_window_count_cache_reads(pool, pool->limits.count_cache_reads && !skips);
}

void arl_bounds_review(arl_pool *pool)
{
    memset(pool->stating_lanes, 0, sizeof pool->stating_lanes);
    pool->cache_skipping_lanes = 0;
    ARL_EACH (link, &pool->lanes) {
        count_lane(pool, ARL_ITEM(link, arl_lane, in_pool), 1);
    }
    settle_cache_reads(pool);
}

void arl_bounds_teach(arl_quota *quota, arl_lane *lane, const arl_taught *taught)
{
    count_lane(lane->pool, lane, -1);
    lane->taught = *taught;
    count_lane(lane->pool, lane, 1);
    settle_cache_reads(lane->pool);
    arl_changes_mark_dirty(quota, lane->pool);
}

void arl_bounds_wake_default(const arl_quota *quota, arl_lane *lane)
{
    lane->default_woke_ms = quota->settings.adaptive ? 0 : quota->now_ms;
}

void arl_bounds_lull_default(arl_lane *lane)
{
    lane->default_woke_ms = 0;
}

void arl_bounds_refresh(const arl_quota *quota, arl_lane *lane)
{
    const arl_pool *pool = lane->pool;
    const bool is_needed = pool->load.used.of[ARL_TOKENS] > pool->in_force.of[ARL_TOKENS] / 2;
    if (lane->default_woke_ms > 0 && is_needed) {
        lane->default_woke_ms = quota->now_ms;
    } else if (quota->now_ms - lane->default_woke_ms > ARL_LAPSE_WINDOWS * pool->limits.window_ms) {
        lane->default_woke_ms = 0;
    }
    for (arl_measure measure = 0; measure < ARL_CONCURRENCY; measure++) {
        if (pool->in_force.of[measure] < ARL_UNLIMITED &&
            meter_of(lane, measure) == ARL_METER_BUCKET) {
            const arl_bound bound = arl_bounds_configured(lane, measure);
            if (bound.meter == ARL_METER_BUCKET && bound.most < ARL_UNLIMITED) {
                arl_metering_run_bucket(quota, lane, measure, &bound, (double)bound.most);
            }
        }
    }
}
