#include "quota/metering.h"

#include "quota/window.h"

/* A provider's period may turn this many parts of itself later than the clock here says. */
enum { SKEW_PARTS = 60 };

int64_t arl_metering_amount(const arl_limits *limits, const arl_events *events, arl_measure measure)
{
    switch (measure) {
    case ARL_TOKENS:
        return events->input + (limits->count_output ? events->output : 0);
    case ARL_INPUT_TOKENS:
        return events->input;
    case ARL_OUTPUT_TOKENS:
        return events->output;
    default:
        return events->starts;
    }
}

int64_t arl_metering_period_start_ms(const arl_quota *quota, int64_t period_ms, int64_t at_ms)
{
    const int64_t phase_ms = quota->reading_ms % period_ms + (at_ms - quota->now_ms) % period_ms;
    return at_ms - (phase_ms + 2 * period_ms) % period_ms;
}

static const arl_lane *next_lane(const arl_lane *lane, const arl_bound *bound, const arl_lane *last)
{
    if (bound->on_lane) {
        return last ? NULL : lane;
    }
    const arl_link *link = last ? last->in_pool.next : lane->pool->lanes.next;
    return link == &lane->pool->lanes ? NULL : ARL_ITEM(link, arl_lane, in_pool);
}

/* What was sent after `from_ms`, and the output that running requests have yet to bring. */
static int64_t used_since(const arl_lane *lane, arl_measure measure, const arl_bound *bound,
                          int64_t from_ms)
{
    const arl_limits *limits = &lane->pool->limits;
    const arl_events reserved = {.output =
                                     arl_metering_load(lane, bound)->pending.of[ARL_OUTPUT_TOKENS]};
    int64_t used = arl_metering_amount(limits, &reserved, measure);
    for (const arl_lane *each = NULL; (each = next_lane(lane, bound, each));) {
        const arl_events events = arl_traffic_since(&each->traffic, from_ms);
        used += arl_metering_amount(limits, &events, measure);
    }
    return arl_max(0, used);
}

int64_t arl_metering_most_counted(const arl_quota *quota, const arl_lane *lane, arl_measure measure,
                                  const arl_bound *bound, int64_t from_ms)
{
    const int64_t start_ms = bound->meter == ARL_METER_FIXED
                                 ? arl_metering_period_start_ms(quota, bound->period_ms, from_ms)
                                 : from_ms - bound->period_ms;
    return used_since(lane, measure, bound, start_ms - ARL_TRANSIT_MS);
}

arl_use arl_metering_use(const arl_quota *quota, const arl_lane *lane, arl_measure measure,
                         const arl_bound *bound, int64_t at_ms)
{
    const arl_load *load = arl_metering_load(lane, bound);
    const int64_t period_ms = bound->period_ms;
    arl_use use = {.used = load->used.of[measure], .falls_ms = ARL_NEVER};
    if (measure == ARL_CONCURRENCY) {
        return use;
    }
    /* The traffic is dated at sending, and the provider's dates are a little later. */
    const int64_t transit_ms = arl_min(period_ms / 20, arl_window_silence_ms(lane->pool));
    if (bound->meter == ARL_METER_BUCKET && load->buckets[measure].per_ms > 0) {
        use.used =
            arl_round(arl_bucket_level(&load->buckets[measure], at_ms)) + load->pending.of[measure];
        use.falls_per_ms = load->buckets[measure].per_ms;
    } else if (bound->meter == ARL_METER_FIXED) {
        const int64_t skew_ms = period_ms / SKEW_PARTS;
        const int64_t start_ms = arl_metering_period_start_ms(quota, period_ms, at_ms - skew_ms);
        use.used = used_since(lane, measure, bound, start_ms - transit_ms);
        use.falls_ms = start_ms + period_ms + skew_ms;
    } else if (period_ms != lane->pool->limits.window_ms) {
        const int64_t span_ms = period_ms + transit_ms;
        use.used = used_since(lane, measure, bound, at_ms - span_ms);
        use.falls_ms =
            arl_min(ARL_NEVER, arl_traffic_next_ms(&lane->traffic, at_ms - span_ms) + span_ms);
    }
    return use;
}

/* The level that the traffic has left, had the bucket been in use all along. */
static double past_level(const arl_quota *quota, const arl_lane *lane, arl_measure measure,
                         const arl_bound *bound, double per_ms)
{
    const arl_amounts *pending = &arl_metering_load(lane, bound)->pending;
    double level = 0;
    for (int64_t age_ms = 0; age_ms <= ARL_TRAFFIC_WINDOWS * bound->period_ms;
         age_ms += arl_max(1, arl_max(age_ms, bound->period_ms) / 32)) {
        /* Each step counts what the next one would, so that nothing falls between two. */
        const int64_t from_ms = quota->now_ms - age_ms - arl_max(age_ms, bound->period_ms) / 32 - 1;
        const int64_t used = used_since(lane, measure, bound, from_ms) - pending->of[measure];
        const double left = (double)used - per_ms * (double)age_ms;
        level = left > level ? left : level;
    }
    return level;
}

void arl_metering_run_bucket(const arl_quota *quota, arl_lane *lane, arl_measure measure,
                             const arl_bound *bound, double per_period)
{
    arl_bucket *bucket = &(bound->on_lane ? &lane->load : &lane->pool->load)->buckets[measure];
    const double per_ms = per_period / (double)bound->period_ms;
    if (per_ms != bucket->per_ms) {
        const double level = bucket->per_ms > 0 ? arl_bucket_level(bucket, quota->now_ms)
                                                : past_level(quota, lane, measure, bound, per_ms);
        /* It may owe what one period brings back. */
        const double highest = (double)bound->most + per_period;
        *bucket = (arl_bucket){per_ms, arl_clamp_real(level, 0, highest), quota->now_ms, highest};
    }
}

void arl_metering_set_level(arl_lane *lane, arl_measure measure, double level, int64_t at_ms)
{
    arl_bucket *bucket = &lane->load.buckets[measure];
    arl_bucket_add(bucket, level - arl_bucket_level(bucket, at_ms), at_ms);
}
