#include "learn/learning.h"

#include <stdlib.h>

#include "learn/evidence.h"
#include "quota/bounds.h"

/* A limit that binds is met by a probe every few windows, so a belief this quiet has no use. */
enum { BELIEF_LIFE_WINDOWS = 60 };

/* Requests of one size cannot tell tokens from requests, so the leader may have under half. */
static const double least_confidence = 0.4;

arl_learning *arl_learning_open(const arl_quota *quota, arl_lane *lane)
{
    if (!lane->learning && quota->settings.adaptive) {
        lane->learning = calloc(1, sizeof *lane->learning);
    }
    return quota->settings.adaptive ? lane->learning : NULL;
}

const arl_finding *arl_learning_finding(const arl_lane *lane)
{
    const arl_conviction *conviction = arl_learning_conviction(lane);
    return conviction && conviction->has_served &&
                   conviction->finding.confidence >= least_confidence
               ? &conviction->finding
               : NULL;
}

static void run_buckets(const arl_quota *quota, arl_lane *lane)
{
    for (arl_measure measure = 0; measure < ARL_CONCURRENCY; measure++) {
        const arl_bound bound = arl_bounds_stated(lane, measure);
        if (bound.limit < ARL_UNLIMITED && bound.meter == ARL_METER_BUCKET) {
            const double others = lane->learning->remainders[measure].others;
            const double limit = (double)bound.limit;
            arl_metering_run_bucket(quota, lane, measure, &bound,
                                    arl_clamp_real(limit - others, limit / 20, limit));
        }
    }
}

void arl_learning_apply(arl_quota *quota, arl_lane *lane)
{
    const arl_stated_limit *stated = lane->learning->stated;
    /* Only Anthropic's headers state an input limit, and that limit leaves cache reads out. */
    arl_taught taught = {.skips_cache_reads = stated[ARL_INPUT_TOKENS].limit > 0 &&
                                              !stated[ARL_INPUT_TOKENS].is_quoted};
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        taught.stated.of[measure] = stated[measure].limit;
        taught.period_ms[measure] = stated[measure].period_ms;
        taught.meter[measure] = stated[measure].meter;
    }
    const arl_finding *finding = arl_learning_finding(lane);
    if (finding && finding->suspect != ARL_SUSPECT_STARTS) {
        taught.believed.of[arl_suspect_of(finding->suspect)->measure] = (int64_t)finding->limit;
    }
    arl_bounds_teach(quota, lane, &taught);
    run_buckets(quota, lane);
}

static void drop_conviction(arl_learning *learning)
{
    free(learning->conviction);
    learning->conviction = NULL;
}

static bool lapse(const arl_quota *quota, arl_lane *lane)
{
    arl_learning *learning = lane->learning;
    const int64_t window_ms = lane->pool->limits.window_ms;
    bool has_changed = false;
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        arl_stated_limit *stated = &learning->stated[measure];
        /* No header will ever say that a quoted limit has risen, so only trying can tell. */
        if (stated->is_quoted &&
            quota->now_ms - stated->changed_ms >= ARL_LAPSE_WINDOWS * stated->period_ms) {
            *stated = (arl_stated_limit){0};
            has_changed = true;
        }
    }
    const arl_conviction *conviction = learning->conviction;
    if (conviction && (conviction->window_ms != window_ms ||
                       quota->now_ms - conviction->refused_ms > BELIEF_LIFE_WINDOWS * window_ms)) {
        drop_conviction(learning);
        has_changed = true;
    }
    return has_changed;
}

void arl_learning_refresh(arl_quota *quota, arl_lane *lane)
{
    if (lane->learning) {
        const bool has_lapsed = lapse(quota, lane);
        if (arl_evidence_fade(quota, lane) || has_lapsed) {
            arl_learning_apply(quota, lane);
        }
        run_buckets(quota, lane);
    }
    arl_bounds_refresh(quota, lane);
}

static void forget_lane(arl_quota *quota, arl_lane *lane, int64_t until_ms)
{
    arl_learning *learning = lane->learning;
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        if (learning->stated[measure].changed_ms <= until_ms) {
            learning->stated[measure] = (arl_stated_limit){0};
        }
        if (measure < ARL_CONCURRENCY && learning->remainders[measure].sent_ms <= until_ms) {
            learning->remainders[measure] = (arl_remainder){0};
        }
    }
    if (learning->conviction && learning->conviction->refused_ms <= until_ms) {
        drop_conviction(learning);
    }
    arl_learning_apply(quota, lane);
}

void arl_learning_forget(arl_quota *quota, int64_t until_ms)
{
    ARL_EACH (link, &quota->lane_list) {
        arl_lane *lane = ARL_ITEM(link, arl_lane, in_quota);
        if (lane->learning) {
            forget_lane(quota, lane, until_ms);
        }
        if (lane->cooldown.event_ms <= until_ms) {
            arl_cooldown_clear(lane);
        }
        arl_bounds_lull_default(lane);
    }
    arl_changes_mark_all_dirty(quota);
}

void arl_learning_retract(arl_quota *quota, int64_t since_ms)
{
    ARL_EACH (link, &quota->lane_list) {
        arl_lane *lane = ARL_ITEM(link, arl_lane, in_quota);
        const arl_conviction *conviction = arl_learning_conviction(lane);
        if (conviction && conviction->refused_ms >= since_ms) {
            drop_conviction(lane->learning);
            arl_learning_apply(quota, lane);
        }
    }
}

void arl_learning_free_all(arl_quota *quota)
{
    ARL_EACH (link, &quota->lane_list) {
        arl_learning *learning = ARL_ITEM(link, arl_lane, in_quota)->learning;
        if (learning) {
            drop_conviction(learning);
            free(learning);
        }
    }
}
