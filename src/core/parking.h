/* parking.h: what becomes of a call whose budget or quota is spent. It waits outside the queue,
 * where it holds nobody up, or is turned away if the reset is further off than it may wait.
 *
 * When a budget opens, only the calls that fit and a few more go back to the queue, which picks
 * among them. So an opening costs the same however many wait. */
#ifndef ARL_PARKING_H
#define ARL_PARKING_H

#include "limiter.h"

/* Returns false if nothing of this kind is in a new call's way. */
bool arl_parking_on_arrival(arl_limiter *limiter, arl_call *call);

/* Looks at the waiting calls again if that is due. Returns when it next is, or ARL_NEVER. */
int64_t arl_parking_run_due(arl_limiter *limiter);

/* The route has another lane now, and its waiting calls go there. */
void arl_parking_follow_route(arl_limiter *limiter, const arl_route *route);

/* Call it when calls may have moved to other pools. */
void arl_parking_reconfigure(arl_limiter *limiter);

void arl_parking_free_all(arl_limiter *limiter);

#endif
