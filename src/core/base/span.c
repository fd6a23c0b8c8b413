#include "base/span.h"

#include <string.h>

#include "base/arithmetic.h"

bool arl_span_take(arl_span *span, const char *literal)
{
    const char *at = span->at;
    for (; *literal; literal++, at++) {
        if (at == span->end || arl_lower(*at) != *literal) {
            return false;
        }
    }
    span->at = at;
    return true;
}

int64_t arl_span_take_count(arl_span *span)
{
    int64_t count = arl_span_at_digit(span) ? 0 : -1;
    for (; arl_span_at_digit(span); span->at++) {
        count = arl_min(ARL_SCAN_MAX, count * 10 + (*span->at - '0'));
    }
    return count;
}

arl_span arl_span_take_line(arl_span *span)
{
    const char *newline = memchr(span->at, '\n', (size_t)(span->end - span->at));
    const arl_span line = {span->at, newline ? newline : span->end};
    span->at = newline ? newline + 1 : span->end;
    return line;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

arl_span arl_span_trimmed(arl_span value)
{
    while (value.at < value.end && is_blank(*value.at)) {
        value.at++;
    }
    while (value.at < value.end && is_blank(value.end[-1])) {
        value.end--;
    }
    return value;
}
