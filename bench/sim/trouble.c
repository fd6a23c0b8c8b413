/* What goes wrong around the limiter, at random times. */
#include "world.h"

static int64_t up_to_windows(sim_world *world, int64_t windows)
{
    return random_between(&world->random, 1, windows * world->scenario->quota.window_ms);
}

static void reload(sim_host *host)
{
    const int64_t tokens = host->world->scenario->settings.tokens;
    host_reload(host, random_between(&host->world->random, (tokens + 1) / 2, tokens));
}

static void restart(void *subject)
{
    host_start(subject);
}

static void crash(sim_host *host)
{
    host_stop(host);
    clock_set(&host->world->clock, &host->timer, up_to_windows(host->world, 1), restart, host);
}

static void cut_store(sim_host *host)
{
    sim_world *world = host->world;
    const int64_t until_ms = world->clock.now_ms + up_to_windows(world, 2);
    world->store.down_until_ms = larger(world->store.down_until_ms, until_ms);
    if (random_unit(&world->random) < 0.5) {
        store_wipe(&world->store);
    }
}

static void step_back(sim_host *host)
{
    host->clock_offset_ms -= up_to_windows(host->world, 60);
}

static void step_forward(sim_host *host)
{
    host->clock_offset_ms += up_to_windows(host->world, 2);
    host->world->leap_ms = host->world->clock.now_ms;
}

static void schedule(sim_mishap *mishap);

static void on_mishap(void *subject)
{
    sim_mishap *mishap = subject;
    sim_world *world = mishap->world;
    sim_host *host =
        &world->hosts[random_between(&world->random, 0, world->scenario->processes - 1)];
    if (host->limiter != NULL) {
        mishap->strike(host);
    }
    schedule(mishap);
}

static void schedule(sim_mishap *mishap)
{
    sim_world *world = mishap->world;
    if (mishap->every_ms == 0) {
        return;
    }
    const int64_t delay_ms = random_between(&world->random, 1, 2 * mishap->every_ms);
    if (world->clock.now_ms + delay_ms < world->scenario->span_ms) {
        clock_set(&world->clock, &mishap->timer, delay_ms, on_mishap, mishap);
    }
}

void trouble_start(sim_world *world)
{
    const sim_trouble *trouble = &world->scenario->trouble;
    const sim_mishap mishaps[MISHAPS] = {
        {.strike = reload, .every_ms = trouble->reload_every_ms},
        {.strike = crash, .every_ms = trouble->crash_every_ms},
        {.strike = cut_store, .every_ms = trouble->outage_every_ms},
        {.strike = step_back, .every_ms = trouble->step_back_every_ms},
        {.strike = step_forward, .every_ms = trouble->step_forward_every_ms},
    };
    for (size_t i = 0; i < MISHAPS; i++) {
        world->mishaps[i] = mishaps[i];
        world->mishaps[i].world = world;
        schedule(&world->mishaps[i]);
    }
}
