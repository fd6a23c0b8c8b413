/* Seeded properties of the proxy's parsers, with json-c as the judge of what a text means. */
#include "testing.h"

#include "json_outline.h"
#include "reply.h"

#include <string.h>

enum { ROUNDS = 2000 };

static const char *const awkward[] = {"\"", "\\", "\\\\", "{",     "}",  "[", ",",          "'",
                                      "/",  "\n", "\r",   "data:", "好", " ", "\"error\":", NULL};

static json_object *random_string(uint64_t *seed)
{
    arl_text text = {0};
    for (int64_t left = random_below(seed, 120); left > 0; left--) {
        arl_text_add(&text, random_below(seed, 2) ? &"plain words "[random_below(seed, 12)]
                                                  : awkward[random_below(seed, 15)]);
    }
    json_object *string = json_object_new_string(arl_text_string(&text));
    arl_text_free(&text);
    return string;
}

static json_object *random_document(uint64_t *seed)
{
    json_object *document = json_object_new_object();
    json_object_object_add(document, "first", random_string(seed));
    json_object_object_add(document, "second", random_string(seed));
    return document;
}

static json_span span_of(const char *string)
{
    return (json_span){string, strlen(string)};
}

TEST(a_string_ends_where_json_c_ended_it)
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        json_object *string = random_string(&seed);
        const json_span quoted = span_of(json_object_to_json_string(string));
        arl_text text = {0};
        arl_text_format(&text, "{s}, \"and a string that follows\"", quoted.bytes);
        assert_ptr_equal(json_string_end(text.bytes + 1, text.bytes + text.length),
                         text.bytes + quoted.length - 1);
        const char *cut = text.bytes + 1 + random_below(&seed, (int64_t)quoted.length - 1);
        assert_ptr_equal(json_string_end(text.bytes + 1, cut), cut);
        arl_text_free(&text);
        json_object_put(string);
    }
}

TEST(an_outline_has_every_string_of_the_document)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        json_object *document = random_document(&seed);
        json_outline outline;
        assert_int_equal(
            json_outline_parse(&outline, span_of(json_object_to_json_string(document))),
            JSON_PARSED);
        json_object *wanted = json_member(document, "second");
        const json_span got = json_outline_string(&outline, json_member(outline.root, "second"));
        const char *quoted = json_object_to_json_string(wanted);
        assert_true(
            json_span_is(got, json_object_get_string(wanted)) ||
            (got.length + 2 == strlen(quoted) && !memcmp(got.bytes, quoted + 1, got.length)));
        json_outline_free(&outline);
        json_object_put(document);
    }
}

TEST(a_reference_cannot_be_forged)
{
    arl_text text = {0};
    arl_text_add(&text, "{\"forged\":\"\xff\x31\",\"long\":\"");
    for (int i = 0; i < 500; i++) {
        arl_text_add(&text, "x");
    }
    arl_text_add(&text, "\"}");
    json_outline outline;
    assert_int_equal(json_outline_parse(&outline, span_of(text.bytes)), JSON_PARSED);
    assert_int_equal(json_outline_string(&outline, json_member(outline.root, "forged")).length, 2);
    assert_int_equal(json_outline_string(&outline, json_member(outline.root, "long")).length, 500);
    json_outline_free(&outline);
    arl_text_free(&text);
}

TEST(escaped_text_weighs_what_it_stands_for)
{
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS; round++) {
        json_object *string = random_string(&seed);
        const json_span plain = span_of(json_object_get_string(string));
        const json_span quoted = span_of(json_object_to_json_string(string));
        assert_true(json_weigh_string((json_span){quoted.bytes + 1, quoted.length - 2}) ==
                    arl_weigh_text(plain.bytes, plain.length));
        json_object_put(string);
    }
    const json_span plain = span_of("<é Ж 好 🙂");
    assert_true(json_weigh_string(span_of("\\u003c\\u00E9 \\u0416 \\u597d \\ud83d\\ude42")) ==
                arl_weigh_text(plain.bytes, plain.length));
}

static void collect(const frame *found, void *user)
{
    arl_text_add(user, found->named_error ? "error " : "");
    arl_text_add_bytes(user, found->data.bytes, found->data.length);
    arl_text_add(user, "\n");
}

static void add_frame(uint64_t *seed, bool as_event, arl_text *stream, arl_text *wanted)
{
    const char *const line_ends[] = {"\n", "\r\n", "\r"};
    const char *end = line_ends[random_below(seed, 3)];
    const bool is_error = as_event && random_below(seed, 4) == 0;
    json_object *document = random_document(seed);
    const char *data = json_object_to_json_string(document);
    arl_text_format(wanted, "{s}{s}\n", is_error ? "error " : "", data);
    if (as_event) {
        arl_text_format(stream, ": data: no{s}event: {s}{s}data:{s}{s}{s}{s}", end,
                        is_error ? "error" : "errors", end, random_below(seed, 2) ? " " : "", data,
                        end, end);
    } else {
        arl_text_format(stream, "{s}{s}{s}", stream->length ? "," : "[", end, data);
    }
    json_object_put(document);
}

TEST(frames_do_not_depend_on_how_the_bytes_arrive)
{
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS / 4; round++) {
        arl_text stream = {0};
        arl_text wanted = {0};
        arl_text got = {0};
        for (int count = 0; count < 4; count++) {
            add_frame(&seed, round % 2, &stream, &wanted);
        }
        frames splitter = {.on_frame = collect, .user = &got};
        for (size_t at = 0, step = 0; at < stream.length; at += step) {
            step = 1 + (size_t)random_below(&seed, 1 + round);
            step = step < stream.length - at ? step : stream.length - at;
            frames_feed(&splitter, stream.bytes + at, step);
        }
        assert_string_equal(arl_text_string(&got), arl_text_string(&wanted));
        frames_free(&splitter);
        arl_text_free(&stream);
        arl_text_free(&wanted);
        arl_text_free(&got);
    }
}

TEST(an_endless_frame_takes_bounded_memory_and_keeps_its_usage)
{
    static char filler[16384];
    memset(filler, ' ', sizeof filler);
    const char *tail = "\"usage\":{\"input_tokens\":5,\"output_tokens\":7}}";
    reply seen;
    reply_init(&seen, DIALECT_RESPONSES);
    reply_feed(&seen, "{", 1);
    for (int i = 0; i < 400; i++) {
        reply_feed(&seen, filler, sizeof filler);
        assert_true(seen.splitter.data.capacity <= 3 * FRAME_MAX_BYTES);
    }
    reply_feed(&seen, tail, strlen(tail));
    assert_int_equal(seen.usage.uncached, 5);
    assert_int_equal(seen.usage.output, 7);
    reply_free(&seen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_string_ends_where_json_c_ended_it),
        cmocka_unit_test(an_outline_has_every_string_of_the_document),
        cmocka_unit_test(a_reference_cannot_be_forged),
        cmocka_unit_test(escaped_text_weighs_what_it_stands_for),
        cmocka_unit_test(frames_do_not_depend_on_how_the_bytes_arrive),
        cmocka_unit_test(an_endless_frame_takes_bounded_memory_and_keeps_its_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
