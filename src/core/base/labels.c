#include "base/labels.h"

#include <string.h>

typedef struct counter {
    arl_node node;
    uint32_t count;
} counter;

void arl_labels_free(arl_labels *labels)
{
    arl_map_free(&labels->keys);
    arl_map_free(&labels->digits);
}

static counter *find(const arl_map *map, uint64_t key)
{
    return (counter *)arl_map_find(map, key);
}

void arl_labels_add(arl_labels *labels, uint64_t key_id)
{
    const uint64_t hash = arl_hash_number(0, key_id);
    if (key_id == 0 || find(&labels->keys, hash)) {
        return;
    }
    char digits[ARL_KEY_LABEL_SIZE];
    arl_key_label(key_id, digits);
    const uint64_t digits_hash = arl_hash_string(0, digits);
    counter *alike = find(&labels->digits, digits_hash);
    alike = alike ? alike : arl_map_create(&labels->digits, digits_hash, sizeof *alike);
    counter *key = alike ? arl_map_create(&labels->keys, hash, sizeof *key) : NULL;
    if (key) {
        key->count = ++alike->count;
    }
}

/* A number, and not more digits of the fingerprint, which must stay too hard to guess. */
const char *arl_labels_of(const arl_labels *labels, uint64_t key_id, arl_label *room)
{
    if (key_id == 0) {
        return NULL;
    }
    const counter *key = find(&labels->keys, arl_hash_number(0, key_id));
    char *start = room->text + sizeof room->text;
    *--start = '\0';
    if (key && key->count > 1) {
        for (uint32_t rest = key->count; rest > 0; rest /= 10) {
            *--start = (char)('0' + rest % 10);
        }
        *--start = '-';
    }
    char digits[ARL_KEY_LABEL_SIZE];
    arl_key_label(key_id, digits);
    return memcpy(start - (sizeof digits - 1), digits, sizeof digits - 1);
}
