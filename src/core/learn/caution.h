/* caution.h: what a lane's belief lets through: the requests whose risk of a 429 is low enough. */
#ifndef ARL_CAUTION_H
#define ARL_CAUTION_H

#include "learn/learning.h"

typedef struct arl_leeway {
    int64_t tokens;      /* The largest request that may go, or 0 if none may. */
    arl_suspect culprit; /* The meter that is likeliest to refuse a larger one. */
} arl_leeway;

typedef struct arl_caution {
    arl_leeway safe;
    arl_leeway probing; /* For one request that has its retries to spare. No less than `safe`. */
    int64_t look_again_ms;
} arl_caution;

/* Returns false if the belief holds nothing back. */
bool arl_caution_survey(const arl_quota *quota, const arl_lane *lane, int64_t at_ms,
                        arl_caution *caution);

/* Call it before the claim is booked. It becomes the lane's probe if it is not safe. */
void arl_caution_note_admission(const arl_quota *quota, arl_claim *claim);

/* If the claim is the lane's probe, it ceases to be, and this returns true. */
bool arl_caution_recall_probe(arl_claim *claim);

/* The allowance of refused probes, and the margin that misses widen. The rest is for lanes that
 * have a belief. */
void arl_caution_init(arl_conviction *conviction);

/* Each takes in an answer, and returns whether the claim was a probe. `stray` is the chance that
 * the refusal had nothing to do with the load. */
bool arl_caution_note_served(arl_claim *claim, double surprise);
bool arl_caution_note_refusal(arl_claim *claim, double stray, bool was_limit_sure);

/* Time refills the allowance, and forgives misses. */
void arl_caution_recover(const arl_lane *lane, double windows);

#endif
