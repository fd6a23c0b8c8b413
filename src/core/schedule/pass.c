#include "schedule/pass.h"

#include "learn/learning.h"
#include "quota/bounds.h"
#include "quota/window.h"
#include "schedule/admit.h"
#include "schedule/ageing.h"
#include "schedule/holds.h"
#include "schedule/lineup.h"

enum {
    /* How many waiters of a tier are looked at, which keeps the cost of a pass flat. As many of
     * other processes' may come on top. */
    LOOKS = 32,
    /* How long room is left to another process's earlier waiter that could take it. */
    REMOTE_GRACE_MS = 750,
    /* The longest that a blocked lane rests, in a pool with too many lanes to look at. */
    REST_MS = 1000,
};

typedef struct pass {
    arl_scheduler *scheduler;
    arl_pool *pool;
    int64_t now_ms;
    int64_t wake_ms;
    arl_measure scarce; /* What the first waiter to lack something lacks, or ARL_MEASURES. */
    bool is_eager;
    bool is_stale; /* The lineup has changed, and must be taken again. */
    arl_slot slots[ARL_TIERS * 2 * LOOKS + 1];
    size_t count;
    arl_holds holds;

    const arl_lane *surveyed; /* The lane and tier that the rest describes, or NULL. */
    arl_tier surveyed_tier;
    arl_gate gate;
    int64_t probe_retries;
    bool is_closed; /* No later waiter can go either. */
} pass;

static void wake_at(pass *self, int64_t at_ms)
{
    self->wake_ms = arl_min(self->wake_ms, at_ms);
}

/* Waiters take turns at the probe, so that no one of them spends all its retries on it. */
static int64_t fewest_retries(const pass *self, const arl_lane *lane)
{
    int64_t fewest = ARL_UNLIMITED;
    for (size_t i = 0; i < self->count; i++) {
        const arl_waiter *waiter = self->slots[i].waiter;
        if (waiter->is_own && waiter->lane == lane) {
            fewest = arl_min(fewest, ARL_ITEM(waiter, arl_call, waiter)->retries);
        }
    }
    return fewest;
}

static void survey(pass *self, arl_lane *lane, arl_tier tier)
{
    if (self->surveyed == lane && self->surveyed_tier == tier) {
        return;
    }
    self->surveyed = lane;
    self->surveyed_tier = tier;
    self->is_closed = false;
    arl_learning_refresh(self->scheduler->quota, lane);
    const bool wants_probe = arl_cooldown_wants_probe(lane, self->now_ms);
    self->probe_retries = wants_probe ? fewest_retries(self, lane) : ARL_UNLIMITED;
    arl_gate_survey(self->scheduler->quota, lane, self->now_ms, &self->gate);
    wake_at(self, arl_persons_narrow(lane, tier, self->now_ms, &self->gate));
}

/* The room that the remote waiter's own process sees, whose limits may be lower than these. */
static arl_amounts room_for_remote_waiter(const pass *self, const arl_remote_waiter *remote,
                                          const arl_amounts *need)
{
    const arl_lane *lane = remote->waiter.lane;
    arl_amounts room;
    for (arl_measure measure = 0; measure < ARL_MEASURES; measure++) {
        const int64_t limit = remote->limits.of[measure];
        /* An empty window takes one request of any size, but leaves only its limit to share. */
        const int64_t most =
            arl_max(need->of[measure], arl_min(limit, arl_bounds_in_force(lane, measure)));
        room.of[measure] = arl_min(arl_min(self->gate.room.of[measure], most),
                                   arl_gate_room(self->scheduler->quota, lane, measure, limit));
    }
    return room;
}

static void consider_remote_waiter(pass *self, arl_remote_waiter *remote)
{
    const arl_waiter *waiter = &remote->waiter;
    const arl_amounts need = arl_queue_need(waiter);
    const arl_amounts room = room_for_remote_waiter(self, remote, &need);
    if (arl_gate_shortfall(&room, &need) < ARL_MEASURES ||
        arl_holds_shortfall(&self->holds, waiter, &need) < ARL_MEASURES) {
        remote->fits_since_ms = 0;
        wake_at(self, arl_gate_next_change_ms(&self->gate, &need, self->now_ms));
        arl_holds_add_blocked(&self->holds, waiter, &room,
                              arl_gate_obstacle(&self->gate, &need, self->now_ms), self->now_ms);
        return;
    }
    remote->fits_since_ms = remote->fits_since_ms ? remote->fits_since_ms : self->now_ms;
    const int64_t grace_ends_ms = remote->fits_since_ms + REMOTE_GRACE_MS;
    if (self->now_ms < grace_ends_ms) {
        arl_holds_add_remote(&self->holds, remote, &room);
        wake_at(self, grace_ends_ms);
    }
}

/* Takes the waiter's lane out of the lineup for a while, so that those behind it are seen. */
static void rest_if_crowded(pass *self, const arl_waiter *waiter, int64_t change_ms)
{
    arl_pool_queue *queue = self->pool->queue;
    arl_entry *entry = &arl_queue_lane_line(waiter)->line.turn.entry;
    if (entry->set != &queue->resting && entry->set->count > LOOKS) {
        const int64_t rest_ms = arl_clamp(self->pool->limits.window_ms / 10, 1, REST_MS);
        arl_sorted_put(&queue->resting, entry, arl_min(change_ms, self->now_ms + rest_ms));
        self->is_stale = true;
    }
}

static void on_obstacle(pass *self, const arl_waiter *waiter, const arl_obstacle *obstacle,
                        int64_t change_ms)
{
    const arl_lane *lane = waiter->lane;
    self->is_eager |= obstacle->reason == ARL_CONCURRENCY ||
                      (obstacle->reason == ARL_FOR_COOLDOWN && lane->cooldown.probes > 0);
    if (self->scarce == ARL_MEASURES && obstacle->reason < ARL_MEASURES) {
        self->scarce = (arl_measure)obstacle->reason;
    }
    wake_at(self, change_ms);
    if (obstacle->on_lane) {
        rest_if_crowded(self, waiter, change_ms);
    }
}

/* Returns whether the call may go. */
static bool consider_call(pass *self, const arl_call *call)
{
    const arl_waiter *waiter = &call->waiter;
    const arl_amounts *room = &self->gate.room;
    if (call->retries > self->probe_retries) {
        return false;
    }
    const arl_amounts need = arl_queue_need(waiter);
    const arl_obstacle *obstacle =
        arl_gate_obstacle_for(&self->gate, &need, call->retries, self->now_ms);
    if (obstacle) {
        on_obstacle(self, waiter, obstacle,
                    arl_gate_next_change_ms(&self->gate, &need, self->now_ms));
        arl_holds_add_blocked(&self->holds, waiter, room, obstacle, self->now_ms);
        /* Every request needs one of each of these. */
        const arl_amounts *widest = &self->gate.probe_room;
        self->is_closed = widest->of[ARL_REQUESTS] <= 0 || widest->of[ARL_CONCURRENCY] <= 0;
        return false;
    }
    const arl_measure held = arl_holds_shortfall(&self->holds, waiter, &need);
    self->is_eager |= held == ARL_CONCURRENCY;
    return held == ARL_MEASURES;
}

/* The first call of the lineup that may go, or NULL. */
static arl_call *choose(pass *self)
{
    arl_holds_clear(&self->holds);
    self->surveyed = NULL;
    for (size_t i = 0; i < self->count; i++) {
        const arl_waiter *waiter = self->slots[i].waiter;
        survey(self, waiter->lane, arl_queue_tier(waiter));
        if (self->is_closed) {
            continue;
        }
        if (self->gate.opens_ms > self->now_ms) {
            on_obstacle(self, waiter, &self->gate.shut_by, self->gate.opens_ms);
            self->is_closed = true;
        } else if (!waiter->is_own) {
            consider_remote_waiter(self, ARL_ITEM(waiter, arl_remote_waiter, waiter));
        } else if (consider_call(self, ARL_ITEM(waiter, arl_call, waiter))) {
            return ARL_ITEM(waiter, arl_call, waiter);
        }
    }
    return NULL;
}

static void take_lineup(pass *self, arl_call *newcomer)
{
    const int64_t looks = LOOKS + arl_min(self->pool->queue->remote_waiters, LOOKS);
    self->count = arl_lineup(self->pool, self->now_ms, looks, self->slots);
    if (newcomer && arl_waiter_is_queued(&newcomer->waiter)) {
        self->slots[self->count++].waiter = &newcomer->waiter;
    }
    self->is_stale = false;
}

static void plan_next_pass(pass *self)
{
    const arl_pool *pool = self->pool;
    arl_pool_queue *queue = pool->queue;
    arl_changes_mark_clean(self->pool);
    arl_link_remove(&queue->in_eager);
    if (queue->waiting == 0) {
        return;
    }
    arl_shares_note_full(pool, self->scarce);
    wake_at(self, arl_window_next_change_ms(pool));
    wake_at(self, queue->resting.first ? queue->resting.first->key : ARL_NEVER);
    arl_sorted_put(&self->scheduler->wakes, &queue->in_wakes, self->wake_ms);
    if (self->is_eager) {
        arl_list_append(&self->scheduler->eager_pools, &queue->in_eager);
    }
}

/* A `newcomer` is looked at however long the queue is. */
static void run_pass(arl_scheduler *scheduler, arl_pool *pool, arl_call *newcomer)
{
    arl_pool_queue *queue = pool->queue;
    pass self; /* Too large to be zeroed for each request. */
    self.scheduler = scheduler;
    self.pool = pool;
    self.now_ms = scheduler->quota->now_ms;
    self.wake_ms = ARL_NEVER;
    self.scarce = ARL_MEASURES;
    self.is_eager = false;
    arl_window_expire(scheduler->quota, pool);
    while (queue->resting.first && queue->resting.first->key <= self.now_ms) {
        arl_queue_seat((arl_lane_line *)arl_queue_line_at(queue->resting.first));
    }
    for (self.is_stale = true; self.is_stale && queue->waiting > 0;) {
        wake_at(&self, arl_ageing_update(scheduler->quota, queue));
        take_lineup(&self, newcomer);
        arl_call *call = choose(&self);
        if (call) {
            arl_admit_claim(scheduler, call);
            self.is_stale = true;
        }
    }
    plan_next_pass(&self);
}

static bool goes_unopposed(arl_scheduler *scheduler, const arl_waiter *waiter)
{
    arl_lane *lane = waiter->lane;
    if (!arl_list_is_empty(&lane->pool->queue->busy_lanes)) {
        return false;
    }
    arl_learning_refresh(scheduler->quota, lane);
    arl_cooldown_wants_probe(lane, scheduler->quota->now_ms);
    const arl_size size = arl_queue_size(waiter);
    return arl_gate_admits(scheduler->quota, lane, &size) &&
           arl_persons_allow(scheduler->quota, lane, waiter->tier, &size, false);
}

void arl_pass_arrival(arl_scheduler *scheduler, arl_call *call)
{
    if (goes_unopposed(scheduler, &call->waiter)) {
        call->is_known_safe = true;
        arl_admit_claim(scheduler, call);
        call->is_known_safe = false;
        return;
    }
    arl_admit_later(scheduler, call);
    if (call->stage == ARL_WAITING) {
        run_pass(scheduler, call->waiter.lane->pool, call);
    }
}

static int64_t next_wake_ms(const arl_scheduler *scheduler)
{
    return scheduler->wakes.first ? scheduler->wakes.first->key : ARL_NEVER;
}

int64_t arl_pass_run_due(arl_scheduler *scheduler)
{
    arl_quota *quota = scheduler->quota;
    /* A lesson that changes during a pass makes its pool due again at once. */
    do {
        while (next_wake_ms(scheduler) <= quota->now_ms) {
            arl_entry *due = scheduler->wakes.first;
            arl_sorted_remove(due);
            arl_changes_mark_dirty(quota, ARL_ITEM(due, arl_pool_queue, in_wakes)->pool);
        }
        for (arl_pool *pool; (pool = arl_changes_take_dirty(&quota->changes));) {
            if (arl_queue_own_length(pool) > 0) {
                run_pass(scheduler, pool, NULL);
            }
        }
    } while (next_wake_ms(scheduler) <= quota->now_ms);
    return next_wake_ms(scheduler);
}
