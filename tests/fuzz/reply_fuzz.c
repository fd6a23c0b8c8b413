/* Input: the body of a successful reply. How it is cut into pieces must make no difference. */
#include "fuzzing.h"
#include "reply.h"

#include <math.h>

static void follow(reply *self, dialect api, input body, size_t piece)
{
    reply_init(self, api);
    for (size_t at = 0; at < body.left; at += piece) {
        reply_feed(self, (const char *)body.at + at,
                   piece < body.left - at ? piece : body.left - at);
    }
    reply_finish(self);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (dialect api = DIALECT_CHAT; api <= DIALECT_GEMINI; api++) {
        reply whole;
        reply cut;
        follow(&whole, api, (input){data, size}, size);
        follow(&cut, api, (input){data, size}, 1 + size % 7);

        REQUIRE(isfinite(whole.output_weight) && whole.output_weight >= 0);
        REQUIRE(whole.output_weight == cut.output_weight);
        REQUIRE(memcmp(&whole.usage, &cut.usage, sizeof whole.usage) == 0);
        REQUIRE(whole.output_began == cut.output_began && whole.complete == cut.complete);
        REQUIRE(whole.failed == cut.failed);
        REQUIRE(strcmp(arl_text_string(&whole.error), arl_text_string(&cut.error)) == 0);
        reply_free(&whole);
        reply_free(&cut);
    }
    return 0;
}
