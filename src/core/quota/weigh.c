/* weigh.c: guesses at tokens from the classes of bytes, sixteen bytes at a time. The sums are
 * integers, so every machine gets the same weight. */
#include "quota/weigh.h"

#include "arl.h"

#include <string.h>

/* In thousandths of a token, as printed by bench/estimate/fit.js. */
static const int32_t fitted_worth[ARL_FEATURES] = {
    [ARL_ANY_BYTE] = 21,
    [ARL_WORD_START] = 631,
    [ARL_ALPHANUMERIC] = 306,
    [ARL_NUMBER_START] = 796,
    [ARL_NUMBER_AFTER_SPACE] = 574,
    [ARL_MIXED_CASE] = 3167,
    [ARL_MARK] = 191,
    [ARL_MARK_START] = 551,
    [ARL_COLON] = 615,
    [ARL_INDENTED] = 1096,
    [ARL_BARE_LINE_END] = 160,
    [ARL_UNBROKEN] = 313,
    [ARL_WIDE] = 61,
    [ARL_WIDE_AFTER_SPACE] = 1026,
    [ARL_FROM_LATIN] = 231,
    [ARL_FROM_CYRILLIC] = -223,
    [ARL_FROM_RARE_CYRILLIC] = 153,
    [ARL_FROM_SYMBOLS] = 150,
    [ARL_FROM_PRIVATE_USE] = 1321,
};

enum {
    BLOCK = 16,
    MAX_BLOCKS = 255, /* What a counter of eight bits can hold. */
    BEHIND = 2,       /* How far a feature looks back. */
    EDGE = 4 * BLOCK
};

typedef uint8_t bytes __attribute__((vector_size(BLOCK)));
typedef int8_t signed_bytes __attribute__((vector_size(BLOCK)));
typedef uint16_t pairs __attribute__((vector_size(BLOCK)));
typedef int32_t sums __attribute__((vector_size(BLOCK)));
typedef uint64_t halves __attribute__((vector_size(BLOCK)));

/* A test gives -1 in each lane where it holds, so counts run downwards. Subtracting the test
 * instead would make clang spend a second instruction on it. */
#define HOLDS(test) ((bytes)(test))

static bytes load(const uint8_t *at)
{
    bytes block;
    memcpy(&block, at, sizeof block);
    return block;
}

/* Moves the range to the top of the signed bytes, where one comparison finds it. */
static bytes within(bytes block, int8_t first, int8_t last)
{
    return HOLDS((signed_bytes)(block + (uint8_t)(INT8_MAX - last)) >
                 (int8_t)(INT8_MAX - 1 - (last - first)));
}

static bytes is_space(bytes block)
{
    return within(block, 0, ' ');
}

static bool has_wide(bytes block)
{
    return (((halves)block)[0] | ((halves)block)[1]) & 0x8080808080808080U;
}

static sums times(bytes downward_counts, int32_t worth)
{
    const bytes counts = -downward_counts;
    const sums by_two = (sums)(((pairs)counts & 0xFF) + ((pairs)counts >> 8));
    return ((by_two & 0xFFFF) + (by_two >> 16)) * worth;
}

static sums weigh_ascii(const uint8_t *at, const uint8_t *end, const int32_t *worth,
                        bytes *all_bits)
{
    bytes counts[ARL_UNBROKEN] = {0};
    bytes seen = {0};
    int32_t unbroken = 0;
    for (; at < end; at += BLOCK) {
        const bytes now = load(at);
        const bytes small = within(now, 'a', 'z');
        const bytes capital = within(now, 'A', 'Z');
        const bytes digit = within(now, '0', '9');
        const bytes visible = HOLDS((signed_bytes)now > ' ');
        const bytes alphanumeric = small | capital | digit;
        const bytes mark = visible ^ alphanumeric;

        const bytes before = load(at - 2);
        const bytes last = load(at - 1);
        const bytes last_small = within(last, 'a', 'z');
        const bytes last_capital = within(last, 'A', 'Z');
        const bytes last_digit = within(last, '0', '9');
        const bytes last_space = is_space(last);
        const bytes last_alphanumeric = last_small | last_capital | last_digit;
        const bytes last_mark = HOLDS((signed_bytes)last > ' ') ^ last_alphanumeric;

        counts[ARL_WORD_START] += small & ~last_small;
        counts[ARL_ALPHANUMERIC] += alphanumeric & ~last_small;
        counts[ARL_NUMBER_START] += digit & ~last_digit;
        counts[ARL_NUMBER_AFTER_SPACE] += digit & last_space;
        counts[ARL_MIXED_CASE] += capital & last_capital & within(before, 'a', 'z');
        counts[ARL_MARK] += mark;
        counts[ARL_MARK_START] += mark & ~last_mark;
        counts[ARL_COLON] += HOLDS(now == ':');
        counts[ARL_INDENTED] += visible & last_space & is_space(before);
        counts[ARL_BARE_LINE_END] += HOLDS(now == '\n') & last_alphanumeric;
        unbroken += (((halves)small)[0] & ((halves)small)[1]) == UINT64_MAX;
        seen |= now;
    }
    *all_bits = seen;
    sums total = {unbroken * BLOCK * worth[ARL_UNBROKEN]};
#pragma GCC unroll 16
    for (size_t feature = ARL_WORD_START; feature < ARL_UNBROKEN; feature++) {
        total += times(counts[feature], worth[feature]);
    }
    return total;
}

static sums weigh_wide(const uint8_t *at, const uint8_t *end, const int32_t *worth)
{
    bytes counts[ARL_FEATURES] = {0};
    for (; at < end; at += BLOCK) {
        if (!has_wide(load(at))) {
            continue;
        }
        /* The low seven bits of a wide byte; negative for ASCII. */
        const signed_bytes rank = (signed_bytes)(load(at) ^ 0x80);
        const bytes wide = HOLDS(rank >= 0);
        counts[ARL_WIDE] += wide;
        counts[ARL_WIDE_AFTER_SPACE] += wide & is_space(load(at - 1));
        counts[ARL_FROM_LATIN] += HOLDS(rank >= 0xC0 - 0x80);
        counts[ARL_FROM_CYRILLIC] += HOLDS(rank >= 0xD0 - 0x80);
        counts[ARL_FROM_RARE_CYRILLIC] += HOLDS(rank >= 0xD2 - 0x80);
        counts[ARL_FROM_SYMBOLS] += HOLDS(rank >= 0xE2 - 0x80);
        counts[ARL_FROM_PRIVATE_USE] += HOLDS(rank >= 0xEE - 0x80);
    }
    sums total = {0};
#pragma GCC unroll 16
    for (size_t feature = ARL_WIDE; feature < ARL_FEATURES; feature++) {
        total += times(counts[feature], worth[feature]);
    }
    return total;
}

/* Reads whole blocks, and the BEHIND bytes before `at`. */
static int64_t weigh_blocks(const uint8_t *at, size_t blocks, const int32_t *worth)
{
    bytes all_bits;
    sums total = weigh_ascii(at, at + blocks * BLOCK, worth, &all_bits);
    if (has_wide(all_bits)) {
        total += weigh_wide(at, at + blocks * BLOCK, worth);
    }
    return (int64_t)total[0] + total[1] + total[2] + total[3];
}

/* Weighs up to EDGE bytes in a copy, padded with zeros, which have no feature. */
static int64_t weigh_edge(const uint8_t *behind, const uint8_t *at, size_t length,
                          const int32_t *worth)
{
    uint8_t copy[BEHIND + EDGE] = {behind[0], behind[1]};
    memcpy(copy + BEHIND, at, length);
    return weigh_blocks(copy + BEHIND, (length + BLOCK - 1) / BLOCK, worth);
}

int64_t arl_weigh_features(const char *text, size_t length, const int32_t worth[ARL_FEATURES])
{
    static const uint8_t classless[BEHIND] = {0x80, 0x80};
    if (length == 0) {
        return 0;
    }
    const uint8_t *start = (const uint8_t *)text;
    size_t done = length <= EDGE ? length : BLOCK;
    int64_t total = (int64_t)length * worth[ARL_ANY_BYTE];
    total += weigh_edge(classless, start, done, worth);
    while (length - done >= BLOCK) {
        const size_t left = (length - done) / BLOCK;
        const size_t blocks = left < MAX_BLOCKS ? left : MAX_BLOCKS;
        total += weigh_blocks(start + done, blocks, worth);
        done += blocks * BLOCK;
    }
    if (done < length) {
        total += weigh_edge(start + done - BEHIND, start + done, length - done, worth);
    }
    return total;
}

double arl_weigh_text(const char *text, size_t length)
{
    return (double)arl_weigh_features(text, length, fitted_worth) / 1000;
}

/* A middle course among providers: a token for each patch of 28 by 28 pixels, and a large image
 * is scaled down first. Reported usage corrects it from the next request on. */
double arl_weigh_image(uint32_t width, uint32_t height)
{
    const double least = 85;
    const double most = 1600;
    const double patches = (double)width * (double)height / (28 * 28);
    if (width == 0 || height == 0 || patches > most) {
        return most;
    }
    return patches > least ? patches : least;
}

double arl_weigh_framing(size_t messages)
{
    return 4 * (double)messages;
}
