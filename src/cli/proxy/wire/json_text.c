#include "json_text.h"

#include "arl.h"

#include <json.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

enum { LANES = 16 };
typedef signed char lanes __attribute__((vector_size(LANES)));

static lanes load(const char *at)
{
    lanes value;
    memcpy(&value, at, sizeof value);
    return value;
}

static bool any(lanes mask)
{
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

bool json_span_is(json_span span, const char *string)
{
    return span.length == strlen(string) && memcmp(span.bytes, string, span.length) == 0;
}

bool json_span_among(json_span span, const char *const *words)
{
    for (; span.length > 0 && *words; words++) {
        if (**words == *span.bytes && json_span_is(span, *words)) {
            return true;
        }
    }
    return false;
}

const char *json_skip_space(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    return at;
}

static bool closes(const char *content, const char *at)
{
    if (*at != '"') {
        return false;
    }
    const char *run = at;
    while (run > content && run[-1] == '\\') {
        run--;
    }
    return (at - run) % 2 == 0;
}

/* A quote after exactly one backslash is text, and prompts are full of those. */
static bool may_close(const char *at)
{
    return any((load(at) == '"') & ((load(at - 1) != '\\') | (load(at - 2) == '\\')));
}

const char *json_string_end(const char *content, const char *end)
{
    const char *at = content;
    while (at < end) {
        const char *stop = end - at > LANES ? at + LANES : end;
        for (; at < stop; at++) {
            if (closes(content, at)) {
                return at;
            }
        }
        while (end - at >= LANES && !may_close(at)) {
            at += LANES;
        }
    }
    return end;
}

const char *json_value_after(const char *at, const char *end)
{
    at = json_skip_space(at, end);
    if (at == end || *at != ':') {
        return NULL;
    }
    at = json_skip_space(at + 1, end);
    return at < end ? at : NULL;
}

typedef struct escapes {
    size_t all;
    size_t of_spaces;
    size_t of_code_points;
} escapes;

static size_t sum(lanes counts)
{
    size_t total = 0;
    for (int i = 0; i < LANES; i++) {
        total += (size_t)counts[i];
    }
    return total;
}

/* Counts backslashes by the byte that follows. An escaped backslash can mislead, which costs a
 * little time or accuracy and nothing else. */
static escapes count_escapes(json_span content)
{
    escapes found = {0};
    const char *at = content.bytes;
    const char *end = at + content.length;
    while (end - at > LANES) {
        lanes all = {0};
        lanes of_spaces = {0};
        lanes of_code_points = {0};
        for (int block = 0; block < SCHAR_MAX && end - at > LANES; block++, at += LANES) {
            const lanes next = load(at + 1);
            const lanes starts = (load(at) == '\\') & (next != '\\');
            all -= starts;
            of_spaces -= starts & ((next == 'n') | (next == 't') | (next == 'r'));
            of_code_points -= starts & (next == 'u');
        }
        found.all += sum(all);
        found.of_spaces += sum(of_spaces);
        found.of_code_points += sum(of_code_points);
    }
    for (; end - at > 1; at++) {
        if (*at == '\\' && at[1] != '\\') {
            found.all++;
            found.of_spaces += at[1] == 'n' || at[1] == 't' || at[1] == 'r';
            found.of_code_points += at[1] == 'u';
        }
    }
    return found;
}

static double weigh(const char *string)
{
    return arl_weigh_text(string, strlen(string));
}

static double weigh_decoded(json_span content)
{
    json_tokener *tokener = json_tokener_new();
    if (!tokener) {
        return arl_weigh_text(content.bytes, content.length);
    }
    json_tokener_parse_ex(tokener, "\"", 1);
    json_tokener_parse_ex(tokener, content.bytes, (int)content.length);
    json_object *string = json_tokener_parse_ex(tokener, "\"", 1);
    const double weight = json_object_is_type(string, json_type_string)
                              ? arl_weigh_text(json_object_get_string(string),
                                               (size_t)json_object_get_string_len(string))
                              : arl_weigh_text(content.bytes, content.length);
    json_object_put(string);
    json_tokener_free(tokener);
    return weight;
}

double json_weigh_string(json_span content)
{
    if (!memchr(content.bytes, '\\', content.length)) {
        return arl_weigh_text(content.bytes, content.length);
    }
    /* Some encoders write every Chinese character as \uXXXX; only then is decoding worth it. */
    const escapes found = count_escapes(content);
    if (found.of_code_points * 500 > content.length) {
        return weigh_decoded(content);
    }
    const double weight =
        arl_weigh_text(content.bytes, content.length) -
        (double)found.of_spaces * (weigh("x;\\n  x") - weigh("x;\n  x")) -
        (double)(found.all - found.of_spaces) * (weigh("x: \\\"x\\\",") - weigh("x: \"x\",")) / 2;
    return weight > 0 ? weight : 0;
}
