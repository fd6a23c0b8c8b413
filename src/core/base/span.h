/* span.h: reads text that has a length and no final NUL. */
#ifndef ARL_SPAN_H
#define ARL_SPAN_H

#include "base/number.h"

/* Larger numbers and durations are read as this, which keeps sums of them far from overflow. */
#define ARL_SCAN_MAX INT64_C(1000000000000000)

/* Bytes that are yet to be read. A function that reads from a span moves `at` only on success. */
typedef struct arl_span {
    const char *at;
    const char *end;
} arl_span;

static inline bool arl_is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool arl_is_letter(char c)
{
    return arl_lower(c) >= 'a' && arl_lower(c) <= 'z';
}

/* Reads `literal`, which is in lower case, in any case. */
bool arl_span_take(arl_span *span, const char *literal);

/* Reads digits. Returns -1 if there are none. */
int64_t arl_span_take_count(arl_span *span);

/* Reads up to the next newline or the end, and gives the line without its newline. */
arl_span arl_span_take_line(arl_span *span);

/* Without spaces, tabs and carriage returns at its ends. */
arl_span arl_span_trimmed(arl_span value);

static inline bool arl_span_at_digit(const arl_span *span)
{
    return span->at < span->end && arl_is_digit(*span->at);
}

#endif
