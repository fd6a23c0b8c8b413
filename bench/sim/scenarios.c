#include "scenarios.h"

#include "support.h"

enum { MINUTE_MS = 60000, HALFWAY_MS = 10 * MINUTE_MS, TOKENS = 1200000 };

/* Each row names only what sets it apart; see fill_in(). */
static const sim_scenario SCENARIOS[] = {
    {.name = "32 agents", .load.agents = 32},
    {.name = "32 agents, default safety factor", .load.agents = 32, .settings.safety_factor = 0.8},
    {.name = "8 agents", .load.agents = 8},
    {.name = "1 agent, 300k limit", .load.agents = 1, .quota.tokens = 300000},
    {.name = "batch job", .load.batch_workers = 128, .quota.tokens = 200000},
    {.name = "agents beside a batch job", .load = {.agents = 8, .batch_workers = 64}},
    {.name = "slow streams", .load = {.agents = 32, .slowness = 3}},
    {.name = "meter: all at arrival", .quota.meter = METER_ARRIVAL},
    {.name = "meter: token bucket", .quota.meter = METER_BUCKET},
    {.name = "meter: fixed minute", .quota.meter = METER_FIXED},
    {.name = "meter: all at completion", .quota.meter = METER_COMPLETION},
    {.name = "meter: hidden burst limit", .quota.meter = METER_BURST},
    {.name = "limit set 3x too high", .quota.tokens = TOKENS / 3, .settings.tokens = TOKENS},
    {.name = "limit set 3x too high, headers",
     .quota = {.tokens = TOKENS / 3, .sends_headers = true},
     .settings.tokens = TOKENS},
    {.name = "limit halves midway", .quota = {.later_tokens = TOKENS / 2, .change_ms = HALFWAY_MS}},
    {.name = "limit doubles midway",
     .quota = {.tokens = TOKENS / 2, .later_tokens = TOKENS, .change_ms = HALFWAY_MS},
     .settings.tokens = TOKENS},
    {.name = "another program takes 40%", .load.others = 0.4},
    {.name = "another program takes 40%, headers", .load.others = 0.4, .quota.sends_headers = true},
    {.name = "hidden concurrency of 4", .quota.concurrency = 4},
    {.name = "hidden concurrency of 4, named",
     .quota = {.concurrency = 4, .names_the_limit = true}},
    {.name = "hidden concurrency of 4, slow",
     .load = {.agents = 8, .slowness = 3},
     .quota = {.tokens = TOKENS / 3, .concurrency = 4}},
    {.name = "hidden 60 requests a minute",
     .load.batch_workers = 32,
     .quota = {.tokens = 200000, .requests = 60, .names_the_limit = true}},
    {.name = "hidden 3 requests a second",
     .load.batch_workers = 32,
     .quota = {.tokens = 200000, .requests_per_second = 3}},
    {.name = "hidden 3 requests a second, named",
     .load.batch_workers = 32,
     .quota = {.tokens = 200000, .requests_per_second = 3, .names_the_limit = true}},
    {.name = "one stray 429", .load.agents = 4, .quota.stray_request = 20},
    {.name = "8 processes", .load.agents = 32, .processes = 8},
    {.name = "8 processes, crashes and outages",
     .load.agents = 32,
     .processes = 8,
     .trouble = {.crash_every_ms = 200000, .outage_every_ms = 400000}},
};

/* Sixteen agents for twenty minutes, and a limiter that is told the limit and may use it all. */
static void fill_in(sim_scenario *scenario)
{
    sim_load *load = &scenario->load;
    scenario->span_ms = (int64_t)2 * HALFWAY_MS;
    scenario->processes = larger(1, scenario->processes);
    scenario->store_latency_ms = 2;
    scenario->quota.window_ms = MINUTE_MS;
    load->size = 1;
    load->weight_error = 0.1;
    if (load->agents + load->batch_workers == 0) {
        load->agents = 16;
    }
    if (load->slowness == 0) {
        load->slowness = 1;
    }
    if (scenario->quota.tokens == 0) {
        scenario->quota.tokens = TOKENS;
    }
    if (scenario->settings.tokens == 0) {
        scenario->settings.tokens = scenario->quota.tokens;
    }
    if (scenario->settings.safety_factor == 0) {
        scenario->settings.safety_factor = 1;
    }
}

bool scenario_at(size_t index, sim_scenario *scenario)
{
    if (index >= COUNT_OF(SCENARIOS)) {
        return false;
    }
    *scenario = SCENARIOS[index];
    fill_in(scenario);
    return true;
}
