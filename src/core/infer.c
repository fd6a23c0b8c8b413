#include "infer.h"

#include "bounds.h"
#include "lessons.h"
#include "pace.h"
#include "pause.h"

enum {
    SECOND_MS = 1000,
    LONGEST_GAP_MS = 4000,
    FEWEST_QUIET_WINDOWS = 2,
    MOST_QUIET_WINDOWS = 4,
    /* Fewer requests than this say little about a limit that nobody has given a size to. */
    FEWEST_TELLING_REQUESTS = 4,
};

/* What the provider had accepted. It may or may not count refused requests, so leave them out. */
static int64_t held(const arl_lane *lane, arl_measure measure)
{
    const int64_t refused = measure == ARL_REQUESTS ? lane->evidence.refusals : 0;
    return arl_max(0, lane->load.used.of[measure] - refused);
}

/* Whether the limit in force says anything about the size of the real one. */
static bool is_sized(const arl_lane *lane, arl_measure measure)
{
    return measure != ARL_CONCURRENCY &&
           (measure == ARL_TOKENS || lane->pool->limits.is_set[measure] ||
            arl_bounds_taught(lane, measure).limit < ARL_UNLIMITED);
}

static int64_t reference_limit(const arl_lane *lane, arl_measure measure)
{
    const int64_t limit = arl_bounds_in_force(lane, measure);
    return limit < ARL_UNLIMITED ? limit : lane->pool->in_force.of[measure];
}

static bool is_nearly_empty(const arl_lane *lane, arl_measure measure)
{
    if (is_sized(lane, measure)) {
        return held(lane, measure) < lane->evidence.floor.of[measure] / 2;
    }
    return held(lane, ARL_REQUESTS) < FEWEST_TELLING_REQUESTS;
}

static void open_event(arl_limiter *limiter, arl_lane *lane)
{
    arl_evidence *evidence = &lane->evidence;
    arl_lessons *lessons = &lane->lessons;
    const int64_t window_ms = lane->pool->limits.window_ms;
    const bool follows_raise = limiter->now_ms < lessons->raise_ms + window_ms;
    bool undoes = false;
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        evidence->floor.of[measure] =
            is_sized(lane, measure) ? reference_limit(lane, measure) / 4 : 1;
        evidence->undone.of[measure] = follows_raise ? lessons->fallback[measure] : 0;
        undoes |= evidence->undone.of[measure] > 0;
        lessons->fallback[measure] = 0;
    }
    evidence->event_ms = lane->pause.event_ms;
    evidence->gap_floor_ms = lessons->start_gap_ms * 5 / 4;
    evidence->was_paced = lessons->pace_slack_ms > 0;
    lessons->quiet_windows = undoes ? MOST_QUIET_WINDOWS : FEWEST_QUIET_WINDOWS;
}

static void conclude(arl_limiter *limiter, arl_lane *lane)
{
    arl_lessons *lessons = &lane->lessons;
    lessons->needed_ms = limiter->now_ms;
    lessons->raise_percent = 0;
    lessons->raise_ms = limiter->now_ms + lessons->quiet_windows * lane->pool->limits.window_ms;
    arl_lessons_changed(limiter, lane);
}

/* Each 429 of an event gives its tokens back, so the last one leaves the truest level. */
static void lower(arl_limiter *limiter, arl_lane *lane, arl_measure measure, int64_t level)
{
    const arl_evidence *evidence = &lane->evidence;
    const int64_t just_under = measure < ARL_REQUESTS ? level - level / 50 : level;
    const int64_t floor = arl_max(evidence->floor.of[measure], evidence->undone.of[measure]);
    const int64_t limit = arl_max(1, arl_max(just_under, floor));
    const int64_t in_force = arl_bounds_in_force(lane, measure);
    if (limit < in_force) {
        lane->lessons.inferred[measure] = limit;
    } else if (measure < ARL_REQUESTS) {
        lane->lessons.inferred[measure] = in_force - in_force / 50;
    }
    conclude(limiter, lane);
}

static void start_pacing(arl_limiter *limiter, arl_lane *lane, const arl_call *call)
{
    arl_lessons *lessons = &lane->lessons;
    const int64_t window_ms = lane->pool->limits.window_ms;
    const int64_t slack_ms = arl_clamp(call->ahead_ms / 3, 1, arl_max(1, window_ms / 12));
    lessons->pace_slack_ms =
        lessons->pace_slack_ms > 0 ? arl_min(lessons->pace_slack_ms, slack_ms) : slack_ms;
    conclude(limiter, lane);
}

static int64_t recent_starts(const arl_lane *lane, const arl_link *list, int64_t since_ms)
{
    int64_t starts = 0;
    const arl_link *link = list->previous;
    for (int looks = 0; looks < 1024 && link != list; looks++, link = link->previous) {
        const arl_claim *claim = ARL_ITEM(link, arl_claim, in_pool);
        starts += claim->lane == lane && claim->sent_ms > since_ms && claim->result != ARL_REFUSED;
    }
    return starts;
}

/* How many requests the provider accepted from a second before this one on. */
static int64_t starts_around(const arl_claim *claim)
{
    const arl_lane *lane = claim->lane;
    return recent_starts(lane, &lane->pool->running, claim->sent_ms - SECOND_MS) +
           recent_starts(lane, &lane->pool->ended, claim->sent_ms - SECOND_MS);
}

static void space_starts(arl_limiter *limiter, arl_lane *lane, const arl_call *call)
{
    const int64_t starts = starts_around(call->claim);
    if (starts > 0 || lane->evidence.gap_floor_ms > 0) {
        const int64_t even_ms = starts > 0 ? SECOND_MS * 11 / 10 / starts : 0;
        lane->lessons.start_gap_ms =
            arl_clamp(arl_max(even_ms, lane->evidence.gap_floor_ms), 1, LONGEST_GAP_MS);
        conclude(limiter, lane);
    }
}

/* A stated limit or remainder that the request did not fit leaves nothing to infer. */
static bool is_explained(const arl_limiter *limiter, const arl_lane *lane, const arl_amounts *need)
{
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        const arl_allowance *allowance = &lane->allowance[measure];
        const int64_t level = held(lane, measure) + need->of[measure];
        if (level > arl_bounds_stated(lane, measure) ||
            (allowance->until_ms > limiter->now_ms && level > allowance->level)) {
            return true;
        }
    }
    return false;
}

static bool is_ahead(const arl_lane *lane, const arl_call *call)
{
    return !lane->evidence.was_paced && call->ahead_ms > lane->pool->limits.window_ms / 60;
}

/* On a nearly empty window a 429 may be a stray one. Whether it was shows at the next success. */
static void blame(arl_limiter *limiter, const arl_call *call, arl_measure measure, bool is_lone)
{
    arl_lane *lane = call->claim->lane;
    arl_evidence *evidence = &lane->evidence;
    const int64_t level = held(lane, measure);
    const bool is_crowd = !is_lone && evidence->refusals > lane->pause.streak;
    if (level == 0) {
        return;
    }
    if (measure != ARL_CONCURRENCY && is_nearly_empty(lane, measure) && !is_crowd) {
        evidence->suspect = measure;
        evidence->suspect_level = arl_max(evidence->suspect_level, level);
    } else if (measure == ARL_TOKENS && is_ahead(lane, call)) {
        start_pacing(limiter, lane, call);
    } else {
        lower(limiter, lane, measure, level);
    }
}

static void explain_bare_refusal(arl_limiter *limiter, const arl_call *call, bool is_lone)
{
    arl_lane *lane = call->claim->lane;
    const int64_t in_flight = held(lane, ARL_CONCURRENCY);
    const int64_t slots = lane->lessons.inferred[ARL_CONCURRENCY];
    const bool is_empty = is_nearly_empty(lane, ARL_TOKENS);
    if (in_flight == 0 && slots > 0) {
        lane->lessons.inferred[ARL_CONCURRENCY] = 0;
        conclude(limiter, lane);
    }
    if (lane->evidence.undone.of[ARL_CONCURRENCY] > 0 && in_flight > 0) {
        lower(limiter, lane, ARL_CONCURRENCY, lane->evidence.undone.of[ARL_CONCURRENCY]);
    } else if (is_empty && !is_lone && in_flight > 0) {
        lower(limiter, lane, ARL_CONCURRENCY, in_flight);
    } else if (is_empty && !is_lone && starts_around(call->claim) > 0) {
        space_starts(limiter, lane, call);
    } else {
        blame(limiter, call, ARL_TOKENS, is_lone || is_empty);
    }
}

static void wake_default(arl_limiter *limiter, arl_lane *lane, const arl_verdict *verdict)
{
    const bool may_be_tokens = verdict->cause == ARL_CAUSE_MEASURE
                                   ? verdict->measure < ARL_REQUESTS
                                   : verdict->cause != ARL_CAUSE_OVERLOAD;
    if (lane->pool->limits.has_no_token_limit && may_be_tokens) {
        lane->lessons.was_refused = 1;
        lane->lessons.needed_ms = limiter->now_ms;
        arl_lessons_changed(limiter, lane);
    }
}

void arl_infer_from_refusal(arl_limiter *limiter, const arl_call *call, const arl_amounts *need,
                            const arl_verdict *verdict)
{
    arl_lane *lane = call->claim->lane;
    arl_evidence *evidence = &lane->evidence;
    wake_default(limiter, lane, verdict);
    if (!limiter->settings.adaptive || verdict->cause == ARL_CAUSE_OVERLOAD) {
        return;
    }
    if (evidence->event_ms != lane->pause.event_ms) {
        open_event(limiter, lane);
    }
    const bool is_lone =
        limiter->now_ms - evidence->last_refusal_ms > 2 * lane->pool->limits.window_ms;
    evidence->refusals = is_lone ? 1 : evidence->refusals + 1;
    evidence->last_refusal_ms = limiter->now_ms;

    if (verdict->cause == ARL_CAUSE_MEASURE && verdict->stated_limit > 0) {
        lane->lessons.quoted[verdict->measure] = arl_min(verdict->stated_limit, ARL_MAX_LIMIT);
        lane->lessons.quoted_ms = limiter->now_ms;
        arl_lessons_changed(limiter, lane);
    }
    if (is_explained(limiter, lane, need)) {
        return;
    }
    if (verdict->cause == ARL_CAUSE_MEASURE) {
        blame(limiter, call, verdict->measure, is_lone);
    } else if (verdict->cause == ARL_CAUSE_BURST) {
        space_starts(limiter, lane, call);
        if (call->ahead_ms > 0) {
            start_pacing(limiter, lane, call);
        }
    } else {
        explain_bare_refusal(limiter, call, is_lone);
    }
}

void arl_infer_from_success(arl_limiter *limiter, const arl_call *call)
{
    arl_lane *lane = call->claim->lane;
    arl_evidence *evidence = &lane->evidence;
    if (evidence->refusals == 0 || call->claim->sent_ms <= lane->pause.event_ms) {
        return;
    }
    /* Refusals that went on until the window had drained were about its level after all. */
    const bool had_drained = evidence->suspect_level > 0 && evidence->refusals > 1 &&
                             call->level.of[evidence->suspect] < evidence->suspect_level * 9 / 10;
    if (had_drained && limiter->settings.adaptive) {
        lower(limiter, lane, evidence->suspect, evidence->suspect_level);
    }
    evidence->suspect_level = 0;
    evidence->refusals = 0;
}
