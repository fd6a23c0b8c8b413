/* A ledger in memory, a round trip away, as arl.h describes a store. */
#include <stdlib.h>
#include <string.h>

#include "world.h"

struct sim_exchange {
    sim_exchange *next;
    sim_host *host;
    sim_timer timer;
    sim_record record;
    int64_t trim_before;
    int64_t arrival_ms;
    int64_t reply_ms;
    sim_store seen; /* The store as it was when the exchange reached it. */
};

static bool is_down(const sim_world *world)
{
    return world->clock.now_ms < world->store.down_until_ms;
}

static void remove_oldest(sim_host *host)
{
    sim_exchange *exchange = host->exchanges;
    host->exchanges = exchange->next;
    clock_cancel(&host->world->clock, &exchange->timer);
    free(exchange->record.text);
    free(exchange);
}

void store_disconnect(sim_host *host)
{
    while (host->exchanges != NULL) {
        remove_oldest(host);
    }
}

/* A broken connection takes all its open exchanges with it, whether or not they were written. */
static void on_failure(void *subject)
{
    sim_host *host = ((sim_exchange *)subject)->host;
    while (host->exchanges != NULL) {
        remove_oldest(host);
        arl_ledger_failed(host->limiter, "connection lost", host_now_ms(host));
    }
    host_pump(host);
}

static void on_reply(void *subject)
{
    sim_exchange *exchange = subject;
    sim_host *host = exchange->host;
    if (is_down(host->world) || exchange != host->exchanges) {
        on_failure(exchange);
        return;
    }
    const sim_store *seen = &exchange->seen;
    if (seen->epoch != host->epoch) {
        host->epoch = seen->epoch;
        arl_ledger_new_epoch(host->limiter, host_now_ms(host));
    }
    if (host->cursor < seen->first_kept) {
        host->cursor = seen->first_kept;
    }
    while (host->cursor < seen->count) {
        const sim_record *record = &host->world->store.records[host->cursor++];
        arl_ledger_apply(host->limiter, record->text, record->length,
                         (int64_t)(host->cursor - seen->epoch_start),
                         exchange->arrival_ms - record->at_ms, host_now_ms(host));
    }
    remove_oldest(host);
    arl_ledger_done(host->limiter, host_now_ms(host));
    host_pump(host);
}

static void on_arrival(void *subject)
{
    sim_exchange *exchange = subject;
    sim_world *world = exchange->host->world;
    sim_store *store = &world->store;
    if (is_down(world)) {
        const bool times_out = random_unit(&world->random) < 0.5;
        clock_set(&world->clock, &exchange->timer, times_out ? ARL_STORE_TIMEOUT_MS : 1, on_failure,
                  exchange);
        return;
    }
    if (exchange->record.length > 0) {
        exchange->record.at_ms = world->clock.now_ms;
        store->records = make_room(store->records, store->count, sizeof(sim_record));
        store->records[store->count++] = exchange->record;
        exchange->record.text = NULL;
    }
    while (store->first_kept < store->count &&
           (int64_t)(store->first_kept - store->epoch_start) + 1 < exchange->trim_before) {
        store->first_kept++;
    }
    exchange->seen = *store;
    clock_set(&world->clock, &exchange->timer, exchange->reply_ms - world->clock.now_ms, on_reply,
              exchange);
}

void store_exchange(sim_host *host, const arl_outbox *outbox)
{
    sim_world *world = host->world;
    const int64_t latency_ms = world->scenario->store_latency_ms;
    sim_exchange *exchange = must(calloc(1, sizeof *exchange));
    exchange->host = host;
    exchange->trim_before = outbox->trim_before;
    if (outbox->length > 0) {
        exchange->record.text =
            memcpy(must(malloc(outbox->length)), outbox->record, outbox->length);
        exchange->record.length = outbox->length;
    }
    exchange->arrival_ms = world->clock.now_ms + random_between(&world->random, 0, latency_ms);
    exchange->reply_ms = exchange->arrival_ms + random_between(&world->random, 0, latency_ms);

    /* On one connection nothing overtakes. */
    sim_exchange **link = &host->exchanges;
    for (; *link != NULL; link = &(*link)->next) {
        exchange->arrival_ms = larger(exchange->arrival_ms, (*link)->arrival_ms);
        exchange->reply_ms = larger(exchange->reply_ms, (*link)->reply_ms);
    }
    *link = exchange;
    clock_set(&world->clock, &exchange->timer, exchange->arrival_ms - world->clock.now_ms,
              on_arrival, exchange);
}

void store_wipe(sim_store *store)
{
    store->epoch++;
    store->epoch_start = store->first_kept = store->count;
}

void store_free(sim_store *store)
{
    for (size_t i = 0; i < store->count; i++) {
        free(store->records[i].text);
    }
    free(store->records);
}
