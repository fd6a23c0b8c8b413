#include "infer.h"

#include "bounds.h"
#include "ledger.h"
#include "lessons.h"
#include "pace.h"
#include "window.h"

enum {
    SECOND_MS = 1000,
    LONGEST_GAP_MS = 4000,
    QUIET_WINDOWS = 2,
    PEAK_LIFE_WINDOWS = 5,
    /* The first raise of a limit that rests on a single event. */
    STRAY_RAISE_PERCENT = 16,
    /* Fewer requests than this say little about a limit that nobody has given a size to. */
    FEWEST_TELLING_REQUESTS = 4,
};

typedef struct refusal {
    arl_limiter *limiter;
    arl_lane *lane;
    const arl_call *call;
    arl_amounts need;
    bool is_lone; /* No other came in the two windows before it. */
} refusal;

/* What the provider had accepted. It may or may not count refused requests, so leave them out. */
static int64_t held(const arl_lane *lane, arl_measure measure)
{
    const int64_t refused = measure == ARL_REQUESTS ? lane->evidence.refusals : 0;
    return arl_max(0, lane->load.used.of[measure] - refused);
}

/* Whether the limit in force says anything about the size of the real one. */
static bool is_sized(const arl_lane *lane, arl_measure measure)
{
    return measure == ARL_TOKENS || lane->pool->limits.is_set[measure] ||
           (measure != ARL_CONCURRENCY && arl_bounds_taught(lane, measure).limit < ARL_UNLIMITED);
}

/* Under an eighth of the limit. Where that has no size, one 429 or a few requests show none. */
static bool is_nearly_empty(const refusal *self, arl_measure measure)
{
    const arl_lane *lane = self->lane;
    const int64_t floor = lane->evidence.floor.of[measure];
    return floor > 1 ? held(lane, measure) < floor / 2
                     : self->is_lone || held(lane, ARL_REQUESTS) < FEWEST_TELLING_REQUESTS;
}

static void open_event(arl_lane *lane, bool is_lone)
{
    arl_evidence *evidence = &lane->evidence;
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        const int64_t in_force = arl_bounds_in_force(lane, measure);
        const int64_t limit =
            in_force < ARL_UNLIMITED ? in_force : lane->pool->in_force.of[measure];
        evidence->floor.of[measure] = is_sized(lane, measure) ? limit / 4 : 1;
    }
    evidence->event_ms = lane->pause.event_ms;
    evidence->before = lane->lessons;
    evidence->earlier_streams = is_lone ? 0 : evidence->streams;
}

static void conclude(const refusal *self, int64_t quiet_windows)
{
    arl_lane *lane = self->lane;
    const int64_t now_ms = self->limiter->now_ms;
    lane->evidence.suspect_level = 0;
    lane->lessons.needed_ms = now_ms;
    lane->lessons.raise_percent = 0;
    lane->lessons.raise_ms = now_ms + quiet_windows * lane->pool->limits.window_ms;
    arl_lessons_changed(self->limiter, lane);
}

/* The real limit lies between `level` and `level` plus the request. Each 429 of an event gives its
 * tokens back, so the last one leaves the truest level. */
static void lower(const refusal *self, arl_measure measure, int64_t level)
{
    arl_lane *lane = self->lane;
    const int64_t refused = level + self->need.of[measure];
    const bool is_repeat = lane->evidence.before.inferred[measure] > 0;
    const int64_t in_force = arl_bounds_in_force(lane, measure);
    int64_t limit = level;
    if (measure < ARL_REQUESTS) {
        /* A limit that was inferred and then raised step by step has only just been passed. */
        const int64_t just_under = arl_round(0.96 * (double)arl_min(refused, in_force));
        const bool was_close = is_repeat && lane->pause.streak == 1;
        limit = was_close ? just_under : arl_min(just_under, arl_round(0.98 * (double)level));
    }
    limit = arl_max(1, arl_max(limit, lane->evidence.floor.of[measure]));
    const bool may_be_stray = self->is_lone && !is_repeat;
    if (limit < in_force) {
        lane->lessons.inferred[measure] = limit;
        if (measure < ARL_REQUESTS) {
            lane->evidence.peak.of[measure] = level;
        }
        lane->lessons.ceiling[measure] = may_be_stray ? 0 : refused;
    }
    if (may_be_stray && measure < ARL_REQUESTS) {
        conclude(self, 1);
        lane->lessons.raise_percent = STRAY_RAISE_PERCENT / 2;
    } else {
        /* A count has no small steps, so trying it higher soon would only bring the same 429. */
        conclude(self, is_repeat && measure >= ARL_REQUESTS ? 2 * QUIET_WINDOWS : QUIET_WINDOWS);
    }
}

static void start_pacing(const refusal *self)
{
    int64_t *slack_ms = &self->lane->lessons.pace_slack_ms;
    const int64_t most_ms = *slack_ms > 0 ? *slack_ms : self->lane->pool->limits.window_ms / 8;
    *slack_ms = arl_max(1, arl_min(self->call->ahead_ms / 2, most_ms));
    conclude(self, QUIET_WINDOWS);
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
static int64_t starts_around(const refusal *self)
{
    const int64_t since_ms = self->call->claim->sent_ms - SECOND_MS;
    return recent_starts(self->lane, &self->lane->pool->running, since_ms) +
           recent_starts(self->lane, &self->lane->pool->ended, since_ms);
}

static void space_starts(const refusal *self)
{
    arl_lessons *lessons = &self->lane->lessons;
    const int64_t starts = starts_around(self);
    const int64_t wider_ms = self->lane->evidence.before.start_gap_ms * 5 / 4;
    if (starts > 0 || wider_ms > 0) {
        const int64_t even_ms = starts > 0 ? SECOND_MS * 11 / 10 / starts : 0;
        lessons->start_gap_ms = arl_clamp(arl_max(even_ms, wider_ms), 1, LONGEST_GAP_MS);
        conclude(self, QUIET_WINDOWS);
        lessons->raise_percent = wider_ms > 0 ? 0 : STRAY_RAISE_PERCENT / 2;
    }
}

/* A stated limit or remainder that the request did not fit leaves nothing to infer. */
static bool is_explained(const refusal *self)
{
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        const arl_allowance *allowance = &self->lane->allowance[measure];
        const int64_t level = held(self->lane, measure) + self->need.of[measure];
        if (level > arl_bounds_stated(self->lane, measure) ||
            (allowance->until_ms > self->limiter->now_ms && level > allowance->level)) {
            return true;
        }
    }
    return false;
}

static void blame_tokens(const refusal *self)
{
    arl_lane *lane = self->lane;
    const arl_lessons *before = &lane->evidence.before;
    /* Requests that were sent together arrive in any order, so one event has one explanation. */
    const bool has_blamed_end = lane->lessons.charges_at_end > before->charges_at_end;
    const bool is_ahead = self->call->ahead_ms > lane->pool->limits.window_ms / 60;
    const bool is_end_full = lane->load.finished >= arl_bounds_in_force(lane, ARL_TOKENS);
    if (has_blamed_end ||
        (is_end_full && !before->charges_at_end && !before->inferred[ARL_TOKENS])) {
        lane->lessons.charges_at_end = 1;
        conclude(self, QUIET_WINDOWS);
    } else if (!before->pace_slack_ms && is_ahead) {
        start_pacing(self);
    } else if (before->pace_slack_ms || !lane->lessons.pace_slack_ms) {
        lower(self, ARL_TOKENS, held(lane, ARL_TOKENS));
    }
}

/* The provider has lately accepted clearly more than it has now refused. */
static bool is_below_peak(const refusal *self, arl_measure measure)
{
    const int64_t refused = held(self->lane, measure) + self->need.of[measure];
    return refused < self->lane->evidence.peak.of[measure] * 9 / 10;
}

/* On a nearly empty window a 429 may be a stray one. Whether it was shows at the next success. */
static void blame(const refusal *self, arl_measure measure, bool is_sure)
{
    arl_evidence *evidence = &self->lane->evidence;
    const int64_t level = held(self->lane, measure);
    if (level == 0 || (self->is_lone && is_below_peak(self, measure))) {
        return;
    }
    if (!is_sure && is_nearly_empty(self, measure)) {
        evidence->suspect = measure;
        evidence->suspect_level = arl_max(evidence->suspect_level, level);
    } else if (measure == ARL_TOKENS) {
        blame_tokens(self);
    } else {
        lower(self, measure, level);
    }
}

/* Whether the provider has now twice refused one stream more than it has lately served. */
static bool is_at_stream_ceiling(const refusal *self, int64_t streams)
{
    const arl_evidence *evidence = &self->lane->evidence;
    const int64_t ceiling = evidence->before.ceiling[ARL_CONCURRENCY];
    const bool has_slots = evidence->before.inferred[ARL_CONCURRENCY] > 0;
    const int64_t peak = arl_max(1, evidence->peak.of[ARL_CONCURRENCY]);
    return streams >= peak &&
           (evidence->earlier_streams >= peak || (has_slots && streams + 1 >= ceiling));
}

/* Whether starts were following each other about as closely as a learned gap allows. */
static bool is_at_start_gap(const refusal *self)
{
    return starts_around(self) * self->lane->evidence.before.start_gap_ms >= SECOND_MS * 2 / 3;
}

static void blame_streams(const refusal *self, int64_t streams)
{
    arl_lessons *lessons = &self->lane->lessons;
    /* Pacing was the guess at the first of two such events. */
    if (!lessons->inferred[ARL_TOKENS]) {
        lessons->pace_slack_ms = 0;
    }
    /* Streams that all began within a second fit a limit on starts as well. Both are learned, and
     * the wrong one is soon raised away. */
    if (starts_around(self) >= streams) {
        space_starts(self);
    }
    lower(self, ARL_CONCURRENCY, streams);
}

static void explain_bare_refusal(const refusal *self)
{
    arl_lane *lane = self->lane;
    const arl_lessons *before = &lane->evidence.before;
    const int64_t streams = held(lane, ARL_CONCURRENCY);
    const bool is_early = !self->is_lone && is_nearly_empty(self, ARL_TOKENS);
    const bool had_slot = streams == 0 || (before->inferred[ARL_CONCURRENCY] > 0 &&
                                           streams + 1 < before->ceiling[ARL_CONCURRENCY]);
    if (had_slot && (streams == 0 || is_early) && lane->lessons.inferred[ARL_CONCURRENCY] > 0) {
        lane->lessons.inferred[ARL_CONCURRENCY] = 0;
        conclude(self, QUIET_WINDOWS);
    }
    const bool is_ceiling = !had_slot && is_at_stream_ceiling(self, streams);
    if (is_ceiling || (is_early && !had_slot && !is_at_start_gap(self))) {
        blame_streams(self, streams);
    } else if (is_at_start_gap(self) || (is_early && starts_around(self) > 0)) {
        space_starts(self);
    } else {
        blame(self, ARL_TOKENS, false);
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

/* Several providers enforce requests a minute in slices of a second, with the same words. */
static bool may_be_per_second(const refusal *self)
{
    const int64_t starts = starts_around(self);
    const int64_t window_ms = self->lane->pool->limits.window_ms;
    const bool is_bunched = starts * window_ms / SECOND_MS > 2 * held(self->lane, ARL_REQUESTS);
    return is_bunched && self->lane->pause.streak == 1 &&
           self->lane->evidence.before.inferred[ARL_REQUESTS] == 0;
}

static void explain(const refusal *self, const arl_verdict *verdict)
{
    const arl_lane *lane = self->lane;
    if (verdict->cause == ARL_CAUSE_MEASURE && verdict->measure == ARL_REQUESTS &&
        may_be_per_second(self)) {
        space_starts(self);
    } else if (verdict->cause == ARL_CAUSE_MEASURE) {
        const bool is_crowd = lane->evidence.refusals > lane->pause.streak;
        blame(self, verdict->measure, is_crowd || verdict->measure == ARL_CONCURRENCY);
    } else if (verdict->cause == ARL_CAUSE_BURST) {
        space_starts(self);
        if (self->call->ahead_ms > 0) {
            start_pacing(self);
        }
    } else {
        explain_bare_refusal(self);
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
    const int64_t quiet_ms = limiter->now_ms - evidence->last_refusal_ms;
    const refusal self = {limiter, lane, call, *need,
                          quiet_ms > QUIET_WINDOWS * lane->pool->limits.window_ms};
    if (evidence->event_ms != lane->pause.event_ms) {
        open_event(lane, self.is_lone);
    }
    evidence->refusals = self.is_lone ? 1 : evidence->refusals + 1;
    evidence->last_refusal_ms = limiter->now_ms;
    evidence->streams = held(lane, ARL_CONCURRENCY);

    if (verdict->cause == ARL_CAUSE_MEASURE && verdict->stated_limit > 0) {
        lane->lessons.quoted[verdict->measure] = arl_min(verdict->stated_limit, ARL_MAX_LIMIT);
        lane->lessons.quoted_ms = limiter->now_ms;
        arl_lessons_changed(limiter, lane);
    }
    if (!is_explained(&self) && !arl_ledger_may_miss_use(limiter)) {
        explain(&self, verdict);
    }
    /* The starts that an earlier 429 of this event took for accepted have all been refused too. */
    if (lane->lessons.start_gap_ms > 0 && !evidence->before.start_gap_ms && !starts_around(&self)) {
        lane->lessons.start_gap_ms = 0;
        arl_lessons_changed(limiter, lane);
    }
}

static void note_peaks(const arl_limiter *limiter, const arl_call *call)
{
    arl_lane *lane = call->claim->lane;
    arl_evidence *evidence = &lane->evidence;
    const arl_amounts size = arl_window_charge(&lane->pool->limits, &call->claim->size);
    const int64_t stale_ms = limiter->now_ms - PEAK_LIFE_WINDOWS * lane->pool->limits.window_ms;
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        /* Some that were in flight then have been refused since, and some now have yet to be. */
        const int64_t level =
            arl_min(call->level.of[measure] + size.of[measure], held(lane, measure));
        if (level >= evidence->peak.of[measure] || evidence->peak_ms[measure] < stale_ms) {
            evidence->peak.of[measure] = level;
            evidence->peak_ms[measure] = limiter->now_ms;
        }
    }
}

void arl_infer_from_success(arl_limiter *limiter, const arl_call *call)
{
    arl_lane *lane = call->claim->lane;
    arl_evidence *evidence = &lane->evidence;
    note_peaks(limiter, call);
    if (evidence->refusals == 0 || call->claim->sent_ms <= lane->pause.event_ms) {
        return;
    }
    /* Refusals that went on until the window had drained were about its level after all. */
    const bool had_drained = evidence->suspect_level > 0 && lane->pause.streak > 1 &&
                             call->level.of[evidence->suspect] < evidence->suspect_level * 9 / 10;
    if (had_drained && limiter->settings.adaptive) {
        const refusal self = {.limiter = limiter, .lane = lane, .call = call};
        lower(&self, evidence->suspect, evidence->suspect_level);
    }
    evidence->suspect_level = 0;
    evidence->refusals = 0;
}
