/* support.h: seeded random numbers, and memory that is there or ends the program. */
#ifndef SIM_SUPPORT_H
#define SIM_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each actor has a stream of its own, so that strategies are compared on the same work. */
uint64_t random_stream(uint64_t seed, uint64_t actor);

/* From 0 up to, but not including, 1. */
double random_unit(uint64_t *stream);

/* Both ends included. */
int64_t random_between(uint64_t *stream, int64_t low, int64_t high);

/* Returns `pointer`, unless it is NULL. */
void *must(void *pointer);

/* Returns `items`, moved if need be so that it has room for one more than `count`. */
void *make_room(void *items, size_t count, size_t item_size);

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
