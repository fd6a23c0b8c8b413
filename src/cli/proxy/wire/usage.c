#include "usage.h"

#include "json_outline.h"

#include <string.h>

/* Quotes inside a string are escaped, so a match is a real key. The last one is the provider's:
 * tool arguments and schemas, which could have one too, come before it. */
static const char *last_object_under(json_span data, const char *quoted_key)
{
    const char *end = data.bytes + data.length;
    const size_t length = strlen(quoted_key);
    const char *last = NULL;
    for (const char *at = data.bytes; (at = memmem(at, (size_t)(end - at), quoted_key, length));) {
        at += length;
        const char *value = json_value_after(at, end);
        last = value && *value == '{' ? value : last;
    }
    return last;
}

static int64_t either(int64_t first, int64_t second)
{
    return first >= 0 ? first : second;
}

static int64_t plus(int64_t first, int64_t second)
{
    return first >= 0 && second >= 0 ? first + second : either(first, second);
}

/* For the dialects whose input count includes what was cached. */
static void split_input(arl_usage *usage, int64_t input)
{
    if (input < 0) {
        usage->uncached = usage->cache_read = usage->cache_write = -1;
        return;
    }
    const int64_t read = either(usage->cache_read, 0);
    const int64_t written = either(usage->cache_write, 0);
    usage->cache_read = read < input ? read : input;
    input -= usage->cache_read;
    usage->cache_write = written < input ? written : input;
    usage->uncached = input - usage->cache_write;
}

static arl_usage read_openai(json_object *counts)
{
    json_object *details = json_member(counts, "prompt_tokens_details");
    details = details ? details : json_member(counts, "input_tokens_details");
    arl_usage usage = {.cache_read = either(json_amount(details, "cached_tokens"),
                                            either(json_amount(counts, "prompt_cache_hit_tokens"),
                                                   json_amount(counts, "cached_tokens"))),
                       .cache_write = json_amount(details, "cache_write_tokens"),
                       .output = either(json_amount(counts, "completion_tokens"),
                                        json_amount(counts, "output_tokens")),
                       .total = json_amount(counts, "total_tokens")};
    split_input(&usage,
                either(json_amount(counts, "prompt_tokens"), json_amount(counts, "input_tokens")));
    return usage;
}

static arl_usage read_anthropic(json_object *counts)
{
    return (arl_usage){.uncached = json_amount(counts, "input_tokens"),
                       .cache_read = json_amount(counts, "cache_read_input_tokens"),
                       .cache_write = json_amount(counts, "cache_creation_input_tokens"),
                       .output = json_amount(counts, "output_tokens"),
                       .total = -1};
}

static arl_usage read_gemini(json_object *counts)
{
    arl_usage usage = {.cache_read = json_amount(counts, "cachedContentTokenCount"),
                       .output = plus(json_amount(counts, "candidatesTokenCount"),
                                      json_amount(counts, "thoughtsTokenCount")),
                       .total = json_amount(counts, "totalTokenCount")};
    split_input(&usage, plus(json_amount(counts, "promptTokenCount"),
                             json_amount(counts, "toolUsePromptTokenCount")));
    return usage;
}

bool usage_read(dialect api, json_span data, arl_usage *usage)
{
    const bool is_gemini = api == DIALECT_GEMINI || api == DIALECT_GEMINI_EMBEDDINGS;
    const char *start = last_object_under(data, is_gemini ? "\"usageMetadata\"" : "\"usage\"");
    if (!start) {
        return false;
    }
    json_outline counts;
    json_outline_parse(&counts, (json_span){start, data.length - (size_t)(start - data.bytes)});
    if (is_gemini) {
        *usage = read_gemini(counts.root);
    } else {
        *usage = api == DIALECT_ANTHROPIC ? read_anthropic(counts.root) : read_openai(counts.root);
    }
    json_outline_free(&counts);
    if (!dialect_has_output(api)) {
        usage->uncached = either(usage->uncached, usage->total);
        usage->output = usage->uncached >= 0 ? 0 : -1;
    }
    return usage->uncached >= 0 || usage->output >= 0;
}
