#include "clock.h"

#include "support.h"

static bool is_before(const sim_timer *a, const sim_timer *b)
{
    return a->due_ms != b->due_ms ? a->due_ms < b->due_ms : a->order < b->order;
}

static sim_timer *at(const sim_clock *clock, size_t slot)
{
    return clock->heap[slot - 1];
}

static void put(sim_clock *clock, size_t slot, sim_timer *timer)
{
    clock->heap[slot - 1] = timer;
    timer->slot = slot;
}

/* Fills the hole at `slot`, moving it up or down to where `timer` belongs. */
static void settle(sim_clock *clock, size_t slot, sim_timer *timer)
{
    for (; slot > 1 && is_before(timer, at(clock, slot / 2)); slot /= 2) {
        put(clock, slot, at(clock, slot / 2));
    }
    for (size_t child = slot * 2; child <= clock->count; child = slot * 2) {
        if (child < clock->count && is_before(at(clock, child + 1), at(clock, child))) {
            child++;
        }
        if (!is_before(at(clock, child), timer)) {
            break;
        }
        put(clock, slot, at(clock, child));
        slot = child;
    }
    put(clock, slot, timer);
}

void clock_cancel(sim_clock *clock, sim_timer *timer)
{
    if (timer->slot == 0) {
        return;
    }
    sim_timer *last = at(clock, clock->count--);
    if (last != timer) {
        settle(clock, timer->slot, last);
    }
    timer->slot = 0;
}

void clock_set(sim_clock *clock, sim_timer *timer, int64_t delay_ms, sim_action *action,
               void *subject)
{
    clock_cancel(clock, timer);
    *timer = (sim_timer){action, subject, clock->now_ms + delay_ms, clock->timers_set++, 0};
    clock->heap = make_room(clock->heap, clock->count, sizeof(sim_timer *));
    settle(clock, ++clock->count, timer);
}

bool clock_run(sim_clock *clock, int64_t end_ms)
{
    while (clock->count > 0 && at(clock, 1)->due_ms <= end_ms) {
        sim_timer *timer = at(clock, 1);
        clock_cancel(clock, timer);
        clock->now_ms = timer->due_ms;
        timer->action(timer->subject);
    }
    return clock->count == 0;
}
