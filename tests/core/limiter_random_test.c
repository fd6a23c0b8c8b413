/* Budgets, overflow, keys, reloads and a slow ledger all at once, with ticks that come late: the
 * core's asserts hold, and no call is held for ever. */
#include "budget_fixture.h"

enum { PROCESSES = 2, CALLS = 24, STEPS = 500, RECORDS = 8192, SEEDS = 40 };

typedef struct process {
    host h;
    arl_call *calls[CALLS];
    int64_t read;
    int open_exchanges;
} process;

typedef struct world {
    uint64_t seed;
    int64_t now_ms;
    process processes[PROCESSES];
    char *records[RECORDS];
    int64_t dates_ms[RECORDS];
    int64_t count;
} world;

#define ONE_OF(self, list) (list)[random_below(&(self)->seed, sizeof(list) / sizeof *(list))]

static arl_config *random_config(world *self)
{
    static const char *const settings[] = {
        "store=/a.db tpmLimit=5000",
        "store=/a.db rpmLimit=3 maxWaitMs=90s",
        "store=/a.db tpmLimit=5000 perKey=true maxWaitMs=20m",
        "store=/a.db maxConcurrent=2 - model=a pool=other tpmLimit=3000 priority=low",
        "store=/a.db maxWaitMs=6m - model=* tpmLimit=4000",
        "tpmLimit=3000 maxWaitMs=20m",
    };
    static const char *const budgets[] = {"per=5m,requests=4", "per=3m,tokens=6000",
                                          "per=1h,resetAt=00:00 UTC,requests=30",
                                          "per=1d,requests=9000"};
    arl_config *config = config_of(ONE_OF(self, settings));
    if (random_below(&self->seed, 5) > 0) {
        with_item(config, "budgets", ONE_OF(self, budgets));
    }
    return random_below(&self->seed, 2) ? with_item(config, "overflow", "provider=q") : config;
}

static const char *caller_of(size_t slot)
{
    return &"abcdefghijklmnopqrstuvwxyz"[slot];
}

static void begin(world *self, process *own, size_t slot)
{
    static const char *const clients[] = {NULL, "x", "y"};
    static const char *const models[] = {"a", "b"};
    arl_limiter *limiter = own->h.limiter;
    arl_ask wanted = {.caller = caller_of(slot), .kept_weight = 6000};
    wanted.weight = 100 << random_below(&self->seed, 6);
    wanted.client = ONE_OF(self, clients);
    wanted.priority = (arl_priority)random_below(&self->seed, 4);
    arl_route *routes[ARL_MAX_ROUTE_CHOICES];
    const size_t count =
        arl_route_overflows(limiter, arl_route_get(limiter, "p", ONE_OF(self, models)), routes);
    routes[0] = arl_route_for_key(limiter, routes[0], 3 * (uint64_t)random_below(&self->seed, 3));
    arl_route *route = arl_route_choose(limiter, routes, count, &wanted, self->now_ms);
    own->calls[slot] = arl_call_begin(limiter, route, &wanted, self->now_ms);
}

static void end(world *self, process *own, size_t slot)
{
    static const char *const errors[] = {"Too many requests", "Slow down. Try again in 45s",
                                         "5-hour usage limit reached",
                                         "Usage limit reached. Try again in 15m"};
    arl_call *call = own->calls[slot];
    own->calls[slot] = NULL;
    if (!arl_call_may_go(call)) {
        arl_call_end(own->h.limiter, call, ARL_ABORTED, NULL, 0, self->now_ms);
    } else if (random_below(&self->seed, 8) == 0) {
        fail_and_decide(&own->h, call, caller_of(slot), 429, ONE_OF(self, errors));
    } else {
        complete(&own->h, call, random_below(&self->seed, 2000), 10);
    }
}

static void write_ledger(world *self, process *own)
{
    arl_outbox outbox;
    if (!arl_ledger_take(own->h.limiter, &outbox, self->now_ms)) {
        return;
    }
    own->open_exchanges++;
    if (outbox.length > 0 && self->count < RECORDS) {
        self->dates_ms[self->count] = self->now_ms;
        self->records[self->count++] =
            memcpy(malloc(outbox.length + 1), outbox.record, outbox.length + 1);
    }
}

static void read_ledger(world *self, process *own)
{
    for (; own->open_exchanges > 0; own->open_exchanges--) {
        for (; own->read < self->count; own->read++) {
            const char *record = self->records[own->read];
            arl_ledger_apply(own->h.limiter, record, strlen(record), own->read + 1,
                             self->now_ms - self->dates_ms[own->read], self->now_ms);
        }
        arl_ledger_done(own->h.limiter, self->now_ms);
    }
}

static void use_call(world *self, process *own, size_t slot)
{
    arl_call *call = own->calls[slot];
    const int64_t kind = random_below(&self->seed, 8);
    if (!call) {
        begin(self, own, slot);
    } else if (kind == 0) {
        arl_call_on_key(own->h.limiter, call, 3 * (uint64_t)random_below(&self->seed, 3),
                        self->now_ms);
    } else if (kind == 1) {
        arl_call_on_destination(own->h.limiter, call, "https://p.test", self->now_ms);
    } else if (kind == 2 || arl_call_may_go(call) ||
               arl_call_refusal(own->h.limiter, call, &(int64_t){0})) {
        end(self, own, slot);
    }
}

static void step(world *self)
{
    process *own = &self->processes[random_below(&self->seed, PROCESSES)];
    const int64_t kind = random_below(&self->seed, 100);
    own->h.now_ms = self->now_ms;
    own->h.log[0] = '\0';
    if (kind < 2) {
        arl_route_expect_key(own->h.limiter, arl_route_get(own->h.limiter, "p", "a"),
                             3 * (uint64_t)random_below(&self->seed, 3), self->now_ms);
    } else if (kind < 45) {
        use_call(self, own, (size_t)random_below(&self->seed, CALLS));
    } else if (kind < 60) {
        pump(&own->h);
    } else if (kind < 75) {
        write_ledger(self, own);
    } else if (kind < 87) {
        read_ledger(self, own);
    } else if (kind < 96) {
        self->now_ms += INT64_C(1) << random_below(&self->seed, 18);
    } else if (kind < 98) {
        json_object_put(snapshot_of(&own->h));
    } else {
        read_ledger(self, own);
        arl_limiter_configure(own->h.limiter, random_config(self), self->now_ms);
    }
}

/* Ends each call that is ready. Returns how many are left, for which a timer must run. */
static int finish_ready(world *self, process *own)
{
    int left = 0;
    own->h.now_ms = self->now_ms;
    own->h.log[0] = '\0';
    pump(&own->h);
    write_ledger(self, own);
    read_ledger(self, own);
    bool is_moving = pump(&own->h) >= 0;
    for (size_t slot = 0; slot < CALLS; slot++) {
        arl_call *call = own->calls[slot];
        if (call &&
            (arl_call_may_go(call) || arl_call_refusal(own->h.limiter, call, &(int64_t){0}))) {
            end(self, own, slot);
            is_moving = true;
        }
        left += own->calls[slot] != NULL;
    }
    assert_true(left == 0 || is_moving);
    return left;
}

TEST(every_call_comes_to_an_end)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        world *self = calloc(1, sizeof *self);
        self->seed = seed;
        self->now_ms = NOON;
        for (size_t i = 0; i < PROCESSES; i++) {
            self->processes[i].h = host_at(random_config(self), i + 1, NOON);
        }
        for (int i = 0; i < STEPS; i++) {
            step(self);
        }
        const int64_t deadline_ms = self->now_ms + 6 * HOUR;
        while (finish_ready(self, &self->processes[0]) + finish_ready(self, &self->processes[1])) {
            self->now_ms += 9000;
            if (self->now_ms > deadline_ms) {
                fail_msg("seed %d: %s", (int)seed,
                         arl_report_text(self->processes[0].h.limiter, self->now_ms));
            }
        }
        for (size_t i = 0; i < PROCESSES; i++) {
            arl_limiter_free(self->processes[i].h.limiter);
        }
        while (self->count > 0) {
            free(self->records[--self->count]);
        }
        free(self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_call_comes_to_an_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
