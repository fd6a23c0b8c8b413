/* shares.h: how many tokens each client has had beside the others, and each flow within its client.
 *
 * A share that has had more than the least served one that waits is in debt, and its next turn is
 * put off for that, within bounds. Turns are dates, so other processes can compare them. */
#ifndef ARL_SHARES_H
#define ARL_SHARES_H

#include "base/cache.h"
#include "quota/placement.h"
#include "schedule/scheduler.h"

/* What one client or API key has had of a pool, in all processes; the waits are those of this one.
 */
typedef struct arl_client {
    arl_cached cached;
    uint64_t id; /* A hash of the name, or 0 for this process's nameless client. */
    arl_totals totals;
    int64_t waiting;
    bool is_named; /* False while only other processes know it. */
    char name[ARL_NAME_SIZE];
} arl_client;

/* Shares that get equal parts. */
typedef struct arl_share_group {
    arl_sorted waiting; /* By `served`. */
    int64_t floor;      /* What a member counts as having had at least, so that none saves up. */
    int64_t paced;      /* Follows `floor` at the even rate. Debts are dated from it. */
    int64_t paced_ms;
} arl_share_group;

/* A client at one priority, or one of its flows. */
typedef struct arl_share {
    arl_cached cached;
    const arl_pool *pool;
    arl_share_group *group;
    arl_entry in_waiting;
    int64_t served;
    int64_t served_ms;    /* Or when it began to wait. */
    int64_t lines;        /* In how many it waits. */
    int64_t parking_turn; /* That of its last call to wait for a budget. */

    /* A client's. */
    arl_share_group flows;

    /* A flow's: its tokens in a window, lately. */
    int64_t rate;
    int64_t asked_ms;
} arl_share;

static inline arl_client *arl_shares_client(const arl_share *client)
{
    return (arl_client *)client->cached.owner;
}

/* The id under which the ledger knows the client of this name, which may be NULL. */
uint64_t arl_shares_client_id(const char *name);

/* Gives the waiter its client, by its lane and tier. `name` is NULL for another process's.
 * Each of these two fails only without memory. */
bool arl_shares_take_client(arl_scheduler *scheduler, arl_waiter *waiter, uint64_t id,
                            const char *name);

/* Gives it its flow. All of a client's requests with a `conversation` of 0 are one flow. */
bool arl_shares_take_flow(arl_scheduler *scheduler, arl_waiter *waiter, uint64_t conversation);

/* Harmless for a waiter that has no shares. */
void arl_shares_release(arl_scheduler *scheduler, arl_waiter *waiter);

/* Tokens, but no fewer than one request is worth where requests are scarce. */
int64_t arl_shares_tokens(const arl_lane *lane, const arl_size *size);

/* That, unless tokens are not what waiters lack: then all requests cost the same. */
int64_t arl_shares_cost(const arl_lane *lane, const arl_size *size);

/* What a window of this pool holds when it is full, whichever limit fills it. */
int64_t arl_shares_capacity(const arl_pool *pool);

/* Requests have to wait, so what the window holds now is what it can. `scarce` is the measure
 * that the first of them lacks, or ARL_MEASURES if that is not known. */
void arl_shares_note_full(const arl_pool *pool, arl_measure scarce);

/* The waiter takes its turn: its cost is added to what its client and its flow have had. */
void arl_shares_charge(const arl_waiter *waiter, int64_t now_ms);

/* Its cost has turned out to be this much more, or less. */
void arl_shares_correct(const arl_waiter *waiter, int64_t change, int64_t now_ms);

/* The share enters a line, or with -1 leaves one. */
void arl_shares_count_line(arl_share *share, int64_t change, int64_t now_ms);

/* How long the share's turn is put off, for this waiter. `is_busy` says that the share has just had
 * a turn and wants the next already, which may be put off for longer. */
int64_t arl_shares_delay_ms(const arl_share *share, const arl_waiter *waiter, bool is_busy,
                            int64_t now_ms);

/* The totals of the lane's key, held until arl_shares_release_key(). NULL if the key is not known,
 * or without memory. */
arl_client *arl_shares_hold_key(arl_scheduler *scheduler, const arl_lane *lane);
void arl_shares_release_key(arl_scheduler *scheduler, arl_client *key);

/* Whether one waiter's client has had so much more than the other's that it may not pass it. */
bool arl_shares_is_far_ahead(const arl_waiter *waiter, const arl_waiter *other);

#endif
