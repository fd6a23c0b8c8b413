/* clock.h: virtual time. Timers that are due together fire in the order they were set. */
#ifndef SIM_CLOCK_H
#define SIM_CLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void sim_action(void *subject);

/* Starts zeroed. */
typedef struct sim_timer {
    sim_action *action;
    void *subject;
    int64_t due_ms;
    uint64_t order;
    size_t slot; /* Place in the heap from 1, or 0 while not set. */
} sim_timer;

typedef struct sim_clock {
    int64_t now_ms;
    uint64_t timers_set;
    sim_timer **heap;
    size_t count;
} sim_clock;

/* Replaces what the timer was set to before. */
void clock_set(sim_clock *clock, sim_timer *timer, int64_t delay_ms, sim_action *action,
               void *subject);
void clock_cancel(sim_clock *clock, sim_timer *timer);

/* Fires timers until none is left, which returns true, or the next is after `end_ms`. */
bool clock_run(sim_clock *clock, int64_t end_ms);

#endif
