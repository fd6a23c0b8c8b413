/* testing.h: cmocka with the headers that it needs first, and seeded random numbers. */
#ifndef ARL_TESTING_H
#define ARL_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka does not say that a failure ends the test, so the linter would follow it further. */
#ifdef __clang_analyzer__
#include <stdlib.h>
#define _fail(file, line) abort()
#define _assert_true(holds, text, file, line) ((holds) ? (void)0 : abort())
#endif

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A number from 0 to `bound` - 1. */
static inline int64_t random_below(uint64_t *seed, int64_t bound)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int64_t)((*seed >> 24) % (uint64_t)bound);
}

#endif
