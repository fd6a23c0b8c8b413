/* audit.h: checks of a run against what truly happened in it. Each returns whether it holds, and
 * prints the first breach to `out`. */
#ifndef SIM_AUDIT_H
#define SIM_AUDIT_H

#include "sim.h"

typedef bool sim_audit(const sim_scenario *scenario, const sim_run *run, FILE *out);

/* No request goes out that the configured limits forbid, by what its process could know. Tokens
 * are checked only where weights are exact. */
sim_audit stays_within_limits;

/* No wait is longer than the work ahead of it explains. Needs a config that is true. */
sim_audit starves_nobody;

/* Every turn ends, every timer stops, and nothing stays counted. */
sim_audit leaks_nothing;

sim_audit is_never_refused;

#endif
