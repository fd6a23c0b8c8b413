/* clock.h: the limiter's own time. */
#ifndef ARL_CLOCK_H
#define ARL_CLOCK_H

#include "state.h"

#define ARL_CLOCK_START_MS (INT64_C(1) << 40)
#define ARL_DAY_MS INT64_C(86400000)

/* Moves on by the step since the last reading. A month outlasts every window and lesson. */
static inline void arl_clock_advance(arl_limiter *limiter, int64_t reading_ms)
{
    if (reading_ms > limiter->reading_ms) {
        const uint64_t step_ms = (uint64_t)reading_ms - (uint64_t)limiter->reading_ms;
        limiter->now_ms += step_ms < 31 * ARL_DAY_MS ? (int64_t)step_ms : 31 * ARL_DAY_MS;
    }
    limiter->reading_ms = reading_ms;
}

#endif
