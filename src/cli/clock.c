#include "clock.h"

#include <time.h>

/* Linux's CLOCK_MONOTONIC stands still while a laptop sleeps, but a provider's window does not. */
#ifdef CLOCK_BOOTTIME
#define STEADY_CLOCK CLOCK_BOOTTIME
#else
#define STEADY_CLOCK CLOCK_MONOTONIC
#endif

static int64_t read_ms(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

int64_t clock_now_ms(void)
{
    static int64_t offset_ms;
    const int64_t steady_ms = read_ms(STEADY_CLOCK);
    if (offset_ms == 0) {
        offset_ms = read_ms(CLOCK_REALTIME) - steady_ms;
    }
    return offset_ms + steady_ms;
}
