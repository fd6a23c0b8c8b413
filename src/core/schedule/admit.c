#include "schedule/admit.h"

#include "budget/spent.h"
#include "learn/caution.h"
#include "quota/window.h"
#include "schedule/fairness.h"
#include "schedule/gate.h"
#include "schedule/queue.h"

enum { LEAST_RETRY_AFTER_MS = 1000 };

static void enter_window(arl_scheduler *scheduler, arl_call *call)
{
    const arl_lane *lane = call->waiter.lane;
    call->tokens_before = lane->load.used.of[ARL_TOKENS];
    call->claim->sent_ms = scheduler->quota->now_ms;
    arl_window_book(scheduler->quota, call->claim);
}

void arl_admit_book(arl_scheduler *scheduler, arl_call *call)
{
    arl_fairness_follow_pool(scheduler, call);
    arl_fairness_on_admission(scheduler, call);
    *call->claim = (arl_claim){
        .lane = call->waiter.lane,
        .route = call->route,
        .size = arl_queue_size(&call->waiter),
        .id = ++scheduler->quota->last_claim_id,
        .is_own = true,
        .client_id = call->waiter.client ? arl_shares_client(call->waiter.client)->id : 0,
        .tier = call->waiter.client ? (int)call->waiter.tier : ARL_TIER_NORMAL,
        .is_person = call->is_person,
    };
    call->is_booked = true;
    call->has_answer = false;
    if (!call->is_known_safe) {
        arl_caution_note_admission(scheduler->quota, call->claim);
    }
    enter_window(scheduler, call);
    arl_consumption_charge(scheduler->quota, call->waiter.lane, &call->claim->size, &call->charge);
    arl_changes_note_claim(scheduler->quota, call->claim, ARL_AT_ONCE);
}

static void make_ready(arl_scheduler *scheduler, arl_call *call)
{
    /* A retry's wait was counted when its back-off began. */
    const bool is_new_wait = call->has_waited && call->retries == 0;
    call->waited_ms = call->has_waited ? scheduler->quota->now_ms - call->asked_ms : 0;
    arl_totals_count_request(&call->waiter.lane->pool->totals, is_new_wait, call->waited_ms);
    arl_call_end_wait(call);
    arl_scheduler_set_stage(scheduler, call, ARL_READY);
}

void arl_admit_regardless(arl_scheduler *scheduler, arl_call *call)
{
    if (!call->is_booked) {
        arl_admit_book(scheduler, call);
    }
    make_ready(scheduler, call);
}

void arl_admit_all(arl_scheduler *scheduler)
{
    for (arl_stage stage = ARL_WAITING; stage < ARL_READY; stage++) {
        ARL_EACH (link, &scheduler->calls[stage]) {
            arl_admit_regardless(scheduler, ARL_ITEM(link, arl_call, in_stage));
        }
    }
}

static void queue_or_let_go(arl_scheduler *scheduler, arl_call *call)
{
    if (!arl_fairness_follow_pool(scheduler, call) || !arl_queue_join(scheduler, &call->waiter)) {
        arl_admit_regardless(scheduler, call);
    }
}

void arl_admit_later(arl_scheduler *scheduler, arl_call *call)
{
    arl_scheduler_set_stage(scheduler, call, ARL_WAITING);
    queue_or_let_go(scheduler, call);
}

void arl_admit_park(arl_scheduler *scheduler, arl_call *call)
{
    arl_queue_leave(scheduler, &call->waiter);
    arl_call_end_wait(call);
    arl_sorted_put(&scheduler->newly_parked, &call->in_parking, 0);
    call->has_waited = true;
    arl_scheduler_set_stage(scheduler, call, ARL_WAITING);
}

arl_closure arl_admit_closure(const arl_quota *quota, const arl_call *call)
{
    const arl_size size = arl_queue_size(&call->waiter);
    return arl_budget_closure(quota, call->route, call->waiter.lane, &size,
                              arl_spent_deadline_ms(quota, call->route, call->asked_ms));
}

static bool is_over_budget(const arl_scheduler *scheduler, const arl_call *call)
{
    const arl_waiter *waiter = &call->waiter;
    if (!arl_budget_may_close(waiter->lane)) {
        return false;
    }
    const arl_size size = arl_queue_size(waiter);
    return arl_budget_closure(scheduler->quota, call->route, waiter->lane, &size, 0).opens_ms > 0;
}

void arl_admit_claim(arl_scheduler *scheduler, arl_call *call)
{
    if (is_over_budget(scheduler, call)) {
        arl_admit_park(scheduler, call);
        arl_consumption_note_news(scheduler->quota, call->waiter.lane->pool);
        return;
    }
    if (!scheduler->quota->changes.is_shared || scheduler->quota->is_store_down) {
        arl_admit_regardless(scheduler, call);
        return;
    }
    arl_admit_book(scheduler, call);
    arl_scheduler_set_stage(scheduler, call, ARL_CLAIMING);
}

static void forget_claim(arl_scheduler *scheduler, arl_call *call)
{
    call->is_booked = false;
    arl_consumption_refund(scheduler->quota, &call->charge);
    arl_fairness_on_withdrawal(scheduler, call);
    arl_changes_note_withdrawal(scheduler->quota, call->claim);
    arl_changes_mark_dirty(scheduler->quota, call->claim->lane->pool);
}

void arl_admit_withdraw(arl_scheduler *scheduler, arl_call *call)
{
    if (call->is_booked) {
        arl_window_unbook(scheduler->quota, call->claim);
        forget_claim(scheduler, call);
    }
}

void arl_admit_move(arl_scheduler *scheduler, arl_call *call, arl_lane *lane)
{
    arl_admit_withdraw(scheduler, call);
    call->waiter.lane = lane;
    arl_admit_book(scheduler, call);
}

void arl_admit_turn_away(arl_scheduler *scheduler, arl_call *call, int reason, int64_t until_ms)
{
    arl_queue_leave(scheduler, &call->waiter);
    arl_admit_withdraw(scheduler, call);
    const int64_t wait_ms = until_ms < ARL_NEVER ? until_ms - scheduler->quota->now_ms : 0;
    call->dismissal = (arl_dismissal){true, reason, arl_max(wait_ms, LEAST_RETRY_AFTER_MS)};
    arl_call_end_wait(call);
    arl_scheduler_set_stage(scheduler, call, ARL_READY);
}

/* Room beside a waiter that it is held for was spare when it was claimed, but other processes may
 * have claimed the same room, and the waiter's limit may be lower than this one. */
static bool may_take_held_room(const arl_scheduler *scheduler, const arl_call *call)
{
    const arl_lane *lane = call->claim->lane;
    const arl_waiter *first = arl_queue_first(lane);
    if (!first || lane->load.used.of[ARL_TOKENS] <= call->tokens_before) {
        return false;
    }
    if (arl_queue_tier(first) != call->waiter.served_tier) {
        return arl_queue_tier(first) < call->waiter.served_tier;
    }
    return arl_queue_due_ms(first) < call->waiter.due_ms &&
           arl_queue_is_overdue(first, scheduler->quota->now_ms);
}

static bool still_fits(arl_scheduler *scheduler, const arl_call *call)
{
    arl_claim *claim = call->claim;
    return arl_budget_holds(scheduler->quota, call->route, &call->charge) &&
           arl_gate_confirms(scheduler->quota, claim) &&
           arl_persons_allow(scheduler->quota, claim->lane, call->waiter.served_tier, &claim->size,
                             true) &&
           !may_take_held_room(scheduler, call);
}

static bool is_in(const arl_call *call, int64_t record)
{
    return (call->claim->record > 0 ? call->claim->record : ARL_NEVER) <= record;
}

/* Confirms claims that fit even beside the later ones, which is the usual case and costs nothing
 * for those. Returns false at the first that does not. */
static bool confirm_uncontested(arl_scheduler *scheduler, int64_t record)
{
    ARL_EACH (link, &scheduler->calls[ARL_CLAIMING]) {
        arl_call *call = ARL_ITEM(link, arl_call, in_stage);
        if (!is_in(call, record)) {
            break;
        }
        arl_window_unbook(scheduler->quota, call->claim);
        const bool goes = still_fits(scheduler, call);
        call->claim->sent_ms = scheduler->quota->now_ms;
        arl_window_book(scheduler->quota, call->claim);
        if (!goes) {
            return false;
        }
        make_ready(scheduler, call);
    }
    return true;
}

void arl_admit_confirm(arl_scheduler *scheduler, int64_t record)
{
    if (confirm_uncontested(scheduler, record)) {
        return;
    }
    /* Unconfirmed claims come after all that has been read, so each is judged without them. */
    arl_link *claiming = &scheduler->calls[ARL_CLAIMING];
    ARL_EACH (link, claiming) {
        arl_window_unbook(scheduler->quota, ARL_ITEM(link, arl_call, in_stage)->claim);
    }
    ARL_EACH (link, claiming) {
        arl_call *call = ARL_ITEM(link, arl_call, in_stage);
        if (!is_in(call, record)) {
            enter_window(scheduler, call);
        } else if (still_fits(scheduler, call)) {
            enter_window(scheduler, call);
            make_ready(scheduler, call);
        } else {
            forget_claim(scheduler, call);
            arl_scheduler_note_delay(scheduler, call);
            arl_admit_later(scheduler, call);
        }
    }
}

void arl_admit_reconfigure(arl_scheduler *scheduler, const arl_config *config)
{
    arl_link remote_waiters;
    arl_list_init(&remote_waiters);
    ARL_EACH (link, &scheduler->remote_waiters) {
        arl_queue_leave(scheduler, &ARL_ITEM(link, arl_remote_waiter, in_scheduler)->waiter);
        arl_list_append(&remote_waiters, link);
    }
    arl_link *waiting = &scheduler->calls[ARL_WAITING];
    ARL_EACH (link, waiting) {
        arl_waiter *waiter = &ARL_ITEM(link, arl_call, in_stage)->waiter;
        waiter->due_ms = arl_waiter_is_queued(waiter) ? arl_queue_due_ms(waiter) : 0;
        arl_queue_leave(scheduler, waiter);
    }
    arl_quota_configure(scheduler->quota, config);
    ARL_EACH (link, &remote_waiters) {
        arl_link_remove(link);
        arl_queue_join(scheduler, &ARL_ITEM(link, arl_remote_waiter, in_scheduler)->waiter);
    }
    for (arl_stage stage = ARL_WAITING; stage <= ARL_SENT; stage++) {
        ARL_EACH (link, &scheduler->calls[stage]) {
            arl_call *call = ARL_ITEM(link, arl_call, in_stage);
            call->waiter.lane = call->route->lane;
            /* One that was parked had no turn, and stays parked until its budget is looked at. */
            if (stage == ARL_WAITING && call->waiter.due_ms > 0) {
                queue_or_let_go(scheduler, call);
            }
        }
    }
}
