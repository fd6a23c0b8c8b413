#include "parking.h"

#include <stdlib.h>

#include "budget/spent.h"
#include "ledger/exchange.h"
#include "report/budgets.h"
#include "schedule/admit.h"
#include "schedule/patience.h"
#include "schedule/queue.h"

enum {
    /* For room that requests in flight or in the queue may leave unused. */
    POLL_MS = 100,
    /* The wall clock may be set, and another process may give some of a budget back. */
    LOOK_AGAIN_MS = ARL_MINUTE_MS,
    NOTICE_GAP_MS = 10 * ARL_MINUTE_MS,
    /* How many calls of a line are looked at beyond those that fit. */
    LOOKS = 32,
};

/* A pool's parked calls. */
typedef struct arl_parking_lot {
    arl_entry in_limiter;
    arl_pool *pool;
    arl_sorted lines[ARL_TIERS]; /* Those that a budget holds, by `parking_turn`. */
    int64_t last_turn;
    arl_sorted spent;     /* Those that the provider's word holds, each until its own lane opens. */
    arl_sorted deadlines; /* By the latest opening that each can wait for. */
} arl_parking_lot;

static void notice(arl_limiter *limiter, const arl_call *call, bool waits)
{
    arl_pool *pool = call->waiter.lane->pool;
    if (pool->closure_notice_due_ms <= limiter->quota.now_ms && !call->closure.awaits_refund) {
        pool->closure_notice_due_ms = limiter->quota.now_ms + NOTICE_GAP_MS;
        arl_text *line = arl_log_begin(&limiter->notices.log);
        arl_text_add(line, waits ? "Requests wait, because " : "Requests are refused, because ");
        arl_budgets_write_closure(&limiter->quota, pool, &call->closure, line);
        arl_log_end(&limiter->notices.log);
    }
}

static arl_parking_lot *lot_of(arl_pool *pool)
{
    if (!pool->parking && (pool->parking = calloc(1, sizeof *pool->parking)) != NULL) {
        pool->parking->pool = pool;
    }
    return pool->parking;
}

static void look_by(arl_limiter *limiter, arl_parking_lot *lot, int64_t at_ms)
{
    at_ms = arl_min(at_ms, limiter->quota.now_ms + LOOK_AGAIN_MS);
    if (!lot->in_limiter.set || at_ms < lot->in_limiter.key) {
        arl_sorted_put(&limiter->parking_lots, &lot->in_limiter, at_ms);
    }
}

/* A call follows the last of its flow that is parked, else the last of its client, so that one
 * long batch does not keep all others from the front. Turns are in the budget's own unit. */
static void give_turn(arl_parking_lot *lot, arl_call *call)
{
    const arl_waiter *waiter = &call->waiter;
    const arl_entry *first = lot->lines[waiter->tier].first;
    const int64_t front = first ? first->key : lot->last_turn;
    arl_share *share = waiter->flow->parking_turn >= front ? waiter->flow : waiter->client;
    const int64_t cost = call->closure.budget.measure == ARL_TOKENS ? waiter->cost : 1;
    call->parking_turn = arl_max(front, share->parking_turn) + arl_max(1, cost);
    share->parking_turn = waiter->flow->parking_turn = call->parking_turn;
    lot->last_turn = arl_max(lot->last_turn, call->parking_turn);
}

static void park(arl_limiter *limiter, arl_parking_lot *lot, arl_call *call)
{
    const arl_route *route = call->route;
    const bool is_for_budget = call->closure.budget.limit > 0;
    arl_sorted *line = is_for_budget ? &lot->lines[call->waiter.tier] : &lot->spent;
    if (call->in_parking.set == line) {
        return;
    }
    arl_admit_park(&limiter->scheduler, call);
    if (call->parking_turn == 0) {
        give_turn(lot, call);
    }
    arl_sorted_put(line, &call->in_parking, call->parking_turn);
    const int64_t patience_ms =
        arl_min(route->max_wait_ms > 0 ? route->max_wait_ms : ARL_NEVER,
                call->has_other_routes ? route->overflow_after_ms : ARL_NEVER);
    if (patience_ms < ARL_NEVER) {
        arl_sorted_put(&lot->deadlines, &call->in_deadlines, call->asked_ms + patience_ms);
    }
}

/* Parks the call or turns it away. Returns false if it is free to queue. */
static bool judge(arl_limiter *limiter, arl_call *call)
{
    const arl_closure closure = arl_admit_closure(&limiter->quota, call);
    if (closure.opens_ms == 0) {
        return false;
    }
    call->closure = closure;
    const int64_t deadline_ms = arl_spent_deadline_ms(&limiter->quota, call->route, call->asked_ms);
    const int64_t goes_ms =
        closure.awaits_refund ? limiter->quota.now_ms + POLL_MS : closure.opens_ms;
    const bool overflows =
        call->has_other_routes &&
        (closure.is_guess || goes_ms - call->asked_ms > call->route->overflow_after_ms);
    const bool may_wait = !overflows && !closure.is_guess && goes_ms <= deadline_ms;
    arl_parking_lot *lot = may_wait ? lot_of(call->waiter.lane->pool) : NULL;
    if (lot) {
        park(limiter, lot, call);
        look_by(limiter, lot, goes_ms);
    } else {
        arl_admit_turn_away(&limiter->scheduler, call, ARL_FOR_BUDGET, closure.opens_ms);
        /* A process that sends nothing reads nothing, and would go on with old figures. */
        arl_exchange_refresh(&limiter->ledger);
    }
    if (!overflows) {
        notice(limiter, call, lot != NULL);
    }
    return true;
}

bool arl_parking_on_arrival(arl_limiter *limiter, arl_call *call)
{
    return arl_budget_may_close(call->waiter.lane) && judge(limiter, call);
}

static void release(arl_limiter *limiter, arl_call *call)
{
    arl_call_end_wait(call);
    arl_admit_later(&limiter->scheduler, call);
    arl_changes_mark_dirty(&limiter->quota, call->waiter.lane->pool);
    arl_patience_on_delay(&limiter->scheduler, call);
}

/* `queued` calls will take their part of the room first. */
static bool is_next(const arl_limiter *limiter, const arl_call *call, int64_t queued)
{
    const arl_size size = arl_queue_size(&call->waiter);
    const bool is_overdue =
        call->in_deadlines.set && call->in_deadlines.key <= limiter->quota.now_ms;
    return is_overdue || queued - LOOKS < arl_budget_room_for(call->waiter.lane->pool, &size);
}

/* Goes through a set from its front, until `most_staying` of its calls have to stay. */
static void look_at(arl_limiter *limiter, arl_parking_lot *lot, const arl_sorted *set,
                    int64_t queued, int64_t most_staying)
{
    for (arl_entry *entry = set->first, *next; entry && most_staying > 0; entry = next) {
        arl_call *call = set == &lot->deadlines ? ARL_ITEM(entry, arl_call, in_deadlines)
                                                : ARL_ITEM(entry, arl_call, in_parking);
        next = arl_sorted_next(entry);
        if (judge(limiter, call)) {
            most_staying -= arl_call_is_parked(call);
        } else if (is_next(limiter, call, queued)) {
            release(limiter, call);
            queued++;
        } else {
            look_by(limiter, lot, limiter->quota.now_ms + POLL_MS);
            most_staying--;
        }
    }
}

static void look_at_lot(arl_limiter *limiter, arl_parking_lot *lot)
{
    const int64_t queued = arl_queue_own_length(lot->pool);
    arl_sorted_remove(&lot->in_limiter);
    look_at(limiter, lot, &lot->spent, queued, ARL_UNLIMITED);
    for (arl_tier tier = 0; tier < ARL_TIERS; tier++) {
        look_at(limiter, lot, &lot->lines[tier], queued, LOOKS);
    }
    look_at(limiter, lot, &lot->deadlines, arl_queue_own_length(lot->pool), 1);
}

/* Those behind a waiter that is free to go are judged when their turn comes. */
static void clear_queue(arl_limiter *limiter, const arl_pool *pool)
{
    if (!pool->queue) {
        return;
    }
    ARL_EACH (link, &pool->queue->busy_lanes) {
        const arl_lane *lane = ARL_ITEM(link, arl_lane_queue, in_busy)->lane;
        const arl_waiter *first;
        do {
            first = arl_queue_first_own(lane);
        } while (first && arl_parking_on_arrival(limiter, ARL_ITEM(first, arl_call, waiter)));
    }
}

int64_t arl_parking_run_due(arl_limiter *limiter)
{
    arl_quota *quota = &limiter->quota;
    arl_scheduler *scheduler = &limiter->scheduler;
    for (const arl_entry *entry; (entry = scheduler->newly_parked.first);) {
        arl_call *call = ARL_ITEM(entry, arl_call, in_parking);
        if (!judge(limiter, call)) {
            release(limiter, call);
        }
    }
    for (const arl_link *link; (link = arl_list_pop(&quota->budget_news));) {
        const arl_pool *pool = ARL_ITEM(link, arl_pool, in_budget_news);
        clear_queue(limiter, pool);
        if (pool->parking) {
            look_by(limiter, pool->parking, quota->now_ms);
        }
    }
    const arl_entry *due;
    while ((due = limiter->parking_lots.first) && due->key <= quota->now_ms) {
        look_at_lot(limiter, ARL_ITEM(due, arl_parking_lot, in_limiter));
    }
    return due && arl_scheduler_has(scheduler, ARL_WAITING) ? due->key : ARL_NEVER;
}

/* Has the waiting calls that `route` names placed anew, or the parked ones of any route. */
static void place_anew(arl_limiter *limiter, const arl_route *route)
{
    arl_link *waiting = &limiter->scheduler.calls[ARL_WAITING];
    /* Parking a call moves it to the list's end. */
    const arl_link *last = waiting->previous;
    ARL_EACH (link, waiting) {
        arl_call *call = ARL_ITEM(link, arl_call, in_stage);
        if (route ? call->route == route : arl_call_is_parked(call)) {
            arl_admit_park(&limiter->scheduler, call);
            call->waiter.lane = call->route->lane;
            call->parking_turn = 0;
        }
        if (link == last) {
            break;
        }
    }
}

void arl_parking_follow_route(arl_limiter *limiter, const arl_route *route)
{
    place_anew(limiter, route);
}

void arl_parking_reconfigure(arl_limiter *limiter)
{
    place_anew(limiter, NULL);
}

void arl_parking_free_all(arl_limiter *limiter)
{
    ARL_EACH (link, &limiter->quota.pool_list) {
        free(ARL_ITEM(link, arl_pool, in_quota)->parking);
    }
}
