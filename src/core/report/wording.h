/* wording.h: what reasons and sources are called, in JSON and for people. */
#ifndef ARL_WORDING_H
#define ARL_WORDING_H

#include "learn/obstacle.h"

/* `reason` is a measure or one of ARL_FOR_. */
const char *arl_wording_reason_id(int reason);
const char *arl_wording_reason(int reason);

/* One of what a measure counts, as in "input token". */
const char *arl_wording_unit(arl_measure measure);

const char *arl_wording_source_id(arl_source source);
const char *arl_wording_source(arl_source source);

/* The config key that sets a measure's limit. */
const char *arl_wording_key(arl_measure measure);

const char *arl_wording_meter(arl_meter meter);

/* Whether an obstacle is a limit, and so has a source. */
bool arl_wording_has_source(const arl_obstacle *obstacle);

#endif
