/* belief.h: the chance that each meter, with each limit, is what refuses a lane's requests, or that
 * none is; jointly with the share of requests that are refused whatever the load. */
#ifndef ARL_BELIEF_H
#define ARL_BELIEF_H

#include "learn/meters.h"
#include "learn/odds.h"

typedef struct arl_belief {
    arl_odds odds[ARL_SUSPECTS];
    arl_weights no_limit;
} arl_belief;

/* One load for each meter, as a step of scale.h. The limits below it would refuse the request. */
typedef struct arl_steps {
    int of[ARL_SUSPECTS];
} arl_steps;

/* A set of meters, by the bits 1 << suspect. */
typedef unsigned arl_suspects;

/* The loads that a request has met, by certainty. */
typedef struct arl_passage {
    arl_steps met[ARL_CERTAINTIES];
} arl_passage;

/* What is believed of one meter. */
typedef struct arl_finding {
    arl_suspect suspect;
    double limit;
    double chance;     /* That this meter, with a limit near this one, is what refuses; */
    double confidence; /* and that some meter of the same measure is. */
} arl_finding;

void arl_belief_init(arl_belief *belief);

arl_steps arl_belief_steps(const arl_loads *loads, double tokens);

/* The chance that this meter refuses a request with this load. */
double arl_belief_risk(const arl_belief *belief, arl_suspect suspect, double load);

/* `count` requests were served, and the loads that have passed have risen from `known` to `now`.
 * Returns how much of a surprise that was, from 0 to 1. */
double arl_belief_note_served(arl_belief *belief, const arl_passage *known, const arl_passage *now,
                              int64_t count);

/* A request was refused, with words that fit the `named` meters. Returns the chance that this was a
 * stray refusal, which says nothing of the next request. */
double arl_belief_note_refused(arl_belief *belief, const arl_passage *loads, arl_suspects named,
                               bool names_a_limit);

/* A stated delay fits the limits between these loads, the lower of which is that after it. */
void arl_belief_note_delay(arl_belief *belief, const arl_steps *after, const arl_steps *before);

/* Someone else has found this limit by refusals. */
void arl_belief_note_limit(arl_belief *belief, arl_suspect suspect, double limit);

/* Limits change, mostly by a modest factor on the same meter, and incidents come and go. */
void arl_belief_fade(arl_belief *belief, double windows);

arl_finding arl_belief_best(const arl_belief *belief);

/* The belief as the numbers of docs/ledger.md. Returns their count. */
enum { ARL_BELIEF_NUMBERS = ARL_NOISES + ARL_SUSPECTS * (1 + ARL_BANDS * (1 + ARL_NOISES)) };
size_t arl_belief_export(const arl_belief *belief, int64_t numbers[ARL_BELIEF_NUMBERS]);

/* Returns false, and leaves `belief` unusable, if they are no belief. */
bool arl_belief_import(arl_belief *belief, const int64_t *numbers, size_t count);

#endif
