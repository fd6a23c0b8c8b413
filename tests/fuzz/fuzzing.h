/* fuzzing.h: what the libFuzzer harnesses share. */
#ifndef ARL_FUZZING_H
#define ARL_FUZZING_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert(), it holds in every build type. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))

static inline _Noreturn void fail_at(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

typedef struct input {
    const uint8_t *at;
    size_t left;
} input;

/* The bytes before the next `separator`, for free(). The copy is tight, so ASan sees an overrun. */
static inline char *take_string(input *self, char separator)
{
    const uint8_t *end = memchr(self->at, separator, self->left);
    const size_t length = end ? (size_t)(end - self->at) : self->left;
    char *string = calloc(length + 1, 1);
    REQUIRE(string);
    memcpy(string, self->at, length);
    self->at += length + (end != NULL);
    self->left -= length + (end != NULL);
    return string;
}

/* Text for a terminal has no control characters but those in `allowed`. */
static inline void require_printable(const char *text, const char *allowed)
{
    REQUIRE(text);
    for (; *text; text++) {
        REQUIRE(((unsigned char)*text >= ' ' && *text != 0x7F) || strchr(allowed, *text));
    }
}

#endif
