/* chart.h: one scenario as an SVG, with retries alone beside the limiter. */
#ifndef SIM_CHART_H
#define SIM_CHART_H

#include "sim.h"

void chart_draw(const sim_scenario *scenario, uint64_t seed, FILE *out);

#endif
