#include "testing.h"

#include "recycler.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 1500, STEPS = 30000, LARGEST = 24000 };

static void assert_filled(const char *block, size_t size, char value)
{
    assert_true(size == 0 || (block[0] == value && memcmp(block, block + 1, size - 1) == 0));
}

TEST(a_freed_block_is_used_again_and_is_zeroed_on_request)
{
    recycler_start();
    char *block = recycler_strdup("twenty-three characters");
    recycler_free(block);
    char *again = recycler_calloc(3, 8);
    assert_ptr_equal(again, block);
    assert_filled(again, 24, 0);
    free(again);
    recycler_free(NULL);
}

/* The sanitizer sees a block that is too small, and the fill one that is handed out twice. */
TEST(blocks_keep_their_bytes_whoever_frees_them)
{
    static char *blocks[BLOCKS];
    static size_t sizes[BLOCKS];
    uint64_t seed = 1;
    recycler_start();
    for (int step = 0; step < STEPS; step++) {
        const int64_t slot = random_below(&seed, BLOCKS);
        const size_t size = 1 + (size_t)random_below(&seed, step % 2 ? 200 : LARGEST);
        assert_filled(blocks[slot], sizes[slot], (char)slot);
        if (step % 3 == 0) {
            blocks[slot] = recycler_realloc(blocks[slot], size);
            assert_filled(blocks[slot], size < sizes[slot] ? size : sizes[slot], (char)slot);
        } else {
            (step % 7 ? recycler_free : free)(blocks[slot]);
            blocks[slot] = step % 5 ? recycler_malloc(size) : malloc(size);
        }
        assert_non_null(blocks[slot]);
        memset(blocks[slot], (char)slot, size);
        sizes[slot] = size;
    }
    for (int slot = 0; slot < BLOCKS; slot++) {
        recycler_free(blocks[slot]);
    }
    recycler_empty();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_freed_block_is_used_again_and_is_zeroed_on_request),
        cmocka_unit_test(blocks_keep_their_bytes_whoever_frees_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
