/* labels.h: short names for API keys, of which no two are the same. */
#ifndef ARL_LABELS_H
#define ARL_LABELS_H

#include "arl.h"
#include "base/map.h"

/* Zeroed means empty. */
typedef struct arl_labels {
    arl_map keys;
    arl_map digits; /* How many keys have each label's digits. */
} arl_labels;

typedef struct arl_label {
    char text[ARL_KEY_LABEL_SIZE + sizeof "-4294967295"];
} arl_label;

void arl_labels_free(arl_labels *labels);

/* The first key to have some digits keeps them as its label. Saying a key twice is harmless. */
void arl_labels_add(arl_labels *labels, uint64_t key_id);

/* Gives NULL for no key, and the digits alone for one that was not added. */
const char *arl_labels_of(const arl_labels *labels, uint64_t key_id, arl_label *room);

#endif
