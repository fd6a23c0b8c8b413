#include "support.h"

#include <stdio.h>
#include <stdlib.h>

/* SplitMix64. */
static uint64_t random_next(uint64_t *stream)
{
    uint64_t bits = *stream += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

uint64_t random_stream(uint64_t seed, uint64_t actor)
{
    uint64_t stream = random_next(&seed) ^ actor;
    return random_next(&stream);
}

double random_unit(uint64_t *stream)
{
    return (double)(random_next(stream) >> 11) * 0x1p-53;
}

int64_t random_between(uint64_t *stream, int64_t low, int64_t high)
{
    return low + (int64_t)(random_next(stream) % (uint64_t)(high - low + 1));
}

void *must(void *pointer)
{
    if (pointer == NULL) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *make_room(void *items, size_t count, size_t item_size)
{
    /* The capacity is the next power of two, so it need not be kept. */
    if ((count & (count - 1)) != 0) {
        return items;
    }
    return must(realloc(items, (count == 0 ? 1 : count * 2) * item_size));
}
