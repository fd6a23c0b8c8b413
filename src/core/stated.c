#include "stated.h"

#include "lessons.h"
#include "outbox.h"
#include "queue.h"
#include "window.h"

/* What the lane holds that the provider may not have counted when it wrote its headers: requests
 * sent since, and output still to come. Past the search, a request was sent long before. */
static arl_amounts not_yet_counted(const arl_claim *claim, bool was_served)
{
    const arl_pool *pool = claim->lane->pool;
    arl_amounts sum = {{0}};
    const arl_link *link = pool->running.previous;
    bool is_later = true;
    for (int looks = 0; looks < 256 && is_later && link != &pool->running; looks++) {
        const arl_claim *other = ARL_ITEM(link, arl_claim, in_pool);
        is_later = other != claim;
        link = link->previous;
        if (other->lane != claim->lane) {
            continue;
        }
        const bool is_counted = !is_later && was_served;
        const arl_size output = {.output = other->size.output};
        arl_amounts charge = arl_window_charge(&pool->limits, is_counted ? &output : &other->size);
        charge.of[ARL_REQUESTS] = !is_counted;
        for (int measure = 0; measure < ARL_CONCURRENCY; measure++) {
            sum.of[measure] += charge.of[measure];
        }
    }
    return sum;
}

static void follow_remainders(arl_limiter *limiter, const arl_claim *claim, const arl_hints *hints,
                              bool was_served)
{
    arl_lane *lane = claim->lane;
    const int64_t window_ms = lane->pool->limits.window_ms;
    const arl_amounts uncounted = not_yet_counted(claim, was_served);
    for (int measure = 0; measure < ARL_CONCURRENCY; measure++) {
        arl_allowance *allowance = &lane->allowance[measure];
        const int64_t remaining = arl_min(hints->remaining[measure], ARL_MAX_LIMIT);
        if (remaining < 0 || claim->sent_ms < allowance->sent_ms) {
            continue;
        }
        /* As a level, the remainder shrinks as requests go and grows as they leave the window. */
        const int64_t counted = arl_max(0, lane->load.used.of[measure] - uncounted.of[measure]);
        const int64_t reset_ms = hints->reset_ms[measure];
        *allowance = (arl_allowance){
            .level = remaining > 0 || reset_ms < 0 ? counted + remaining : 0,
            .until_ms = limiter->now_ms + (reset_ms < 0 ? window_ms : arl_min(reset_ms, window_ms)),
            .sent_ms = claim->sent_ms,
        };
        arl_outbox_note_lane(limiter, lane, ARL_NEWS_ALLOWANCE);
        arl_queue_stir(limiter, lane->pool);
    }
}

void arl_stated_follow(arl_limiter *limiter, const arl_claim *claim, const arl_hints *hints,
                       bool was_served)
{
    arl_lessons *lessons = &claim->lane->lessons;
    bool has_remainder = false;
    for (int measure = 0; measure < ARL_MEASURES; measure++) {
        const int64_t limit = arl_min(hints->limit[measure], ARL_MAX_LIMIT);
        if (limit > 0 && limit != lessons->stated[measure]) {
            lessons->stated[measure] = limit;
            lessons->quoted[measure] = 0;
            lessons->inferred[measure] = 0;
            arl_lessons_changed(limiter, claim->lane);
        }
        has_remainder |= hints->remaining[measure] >= 0;
    }
    if (has_remainder) {
        arl_window_expire(limiter, claim->lane->pool);
        follow_remainders(limiter, claim, hints, was_served);
    }
}
