/* invent.h: random scenarios, from tiny limits to long windows. */
#ifndef SIM_INVENT_H
#define SIM_INVENT_H

#include "sim.h"

typedef enum sim_family {
    FAMILY_DEFAULTS, /* Usual sizes and errors of weight, at the default safety factor. */
    FAMILY_CAPPED,   /* Exact weights and outputs that are named ahead: nothing is unknown. */
    FAMILY_EXACT,    /* Exact weights, with cancels, broken streams and reloads. */
    FAMILY_SHARED,   /* Like FAMILY_CAPPED, in several processes whose limits may differ. */
    FAMILY_STORMY,   /* Like FAMILY_EXACT, in several, with crashes, outages and clock steps. */
    FAMILY_MISLED,   /* The provider's limits are not those in the config. */
    FAMILIES,
} sim_family;

sim_scenario invent_scenario(sim_family family, uint64_t seed);

void describe_scenario(const sim_scenario *scenario, FILE *out);

#endif
