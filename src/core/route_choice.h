/* route_choice.h: what the rest of the limiter asks of the choice between routes. */
#ifndef ARL_ROUTE_CHOICE_H
#define ARL_ROUTE_CHOICE_H

#include "limiter.h"

/* As long as providers keep a prompt in their cache. */
enum { ARL_CHOICE_LIFE_MS = 10 * ARL_MINUTE_MS };

/* Tells a new call whether its route was chosen from several, and remembers its size. */
void arl_route_choice_on_arrival(arl_limiter *limiter, arl_call *call);

/* The call ends, and its front end will choose again. */
void arl_route_choice_on_turned_away(arl_limiter *limiter, const arl_call *call);

/* Whether `caller`, whose last call has failed, has a better route to take. */
bool arl_route_choice_has_way_out(arl_limiter *limiter, const char *caller);

#endif
