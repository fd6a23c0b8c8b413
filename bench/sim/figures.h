/* figures.h: what a user would measure of a run. */
#ifndef SIM_FIGURES_H
#define SIM_FIGURES_H

#include "sim.h"

extern const char *const STRATEGY_NAMES[STRATEGIES];

typedef struct sim_figures {
    double refusals;
    double failed_turns;
    double used_percent;  /* Tokens served within the span, of those that the quota left to us. */
    double median_wait_s; /* From a turn's start until the request that was served went out. */
    double longest_wait_s;
} sim_figures;

sim_figures figures_of(const sim_scenario *scenario, const sim_run *run);

/* The mean over `seeds` runs. */
sim_figures figures_mean(const sim_scenario *scenario, sim_strategy strategy, uint64_t first_seed,
                         uint64_t seeds);

#endif
