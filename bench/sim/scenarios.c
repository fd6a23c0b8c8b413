/* Each row has a name, then its bounds (most 429s, least percent used), then only what sets it
 * apart from fill_in(). */
#include "scenarios.h"

#include <string.h>

#include "support.h"

enum { HALFWAY_MS = 10 * MINUTE_MS, TOKENS = 1200000, AMPLE = 20000000 };

#define INCIDENT                                                                                   \
    {                                                                                              \
        (int64_t)4 * MINUTE_MS, (int64_t)7 * MINUTE_MS, 0.25                                       \
    }

static const sim_scenario NO_CONFIG[] = {
    {"32 agents", {19, 91}, .load.agents = 32},
    {"32 agents, 5M limit", {17, 90}, .load.agents = 32, .quota.tokens = 5000000},
    {"8 agents, 300k limit", {18, 87}, .load.agents = 8, .quota.tokens = 300000},
    {"batch job", {42, 92}, .load.batch_workers = 64, .quota.tokens = 200000},
    {"ample quota", {0, 21}, .quota.tokens = AMPLE},
    {"token bucket", {34, 97}, .quota.meter = METER_BUCKET},
    {"fixed minute", {15, 91}, .quota.meter = METER_FIXED},
    {"all at completion", {22, 111}, .quota.meter = METER_COMPLETION},
    {"burst limit", {32, 89}, .quota.meter = METER_BURST},
    {"Retry-After", {14, 91}, .quota.states_delay = true},
    {"token bucket, Retry-After", {28, 97}, .quota = {.meter = METER_BUCKET, .states_delay = true}},
    {"headers", {0, 90}, .quota.sends_headers = true},
    {"token bucket, headers", {0, 101}, .quota = {.meter = METER_BUCKET, .sends_headers = true}},
    {"batch job, headers",
     {0, 96},
     .load.batch_workers = 128,
     .quota = {.tokens = 2000000, .sends_headers = true}},
    {"fixed minute, headers", {0, 94}, .quota = {.meter = METER_FIXED, .sends_headers = true}},
    {"headers that wrongly claim a refill",
     {11, 86},
     .quota = {.sends_headers = true, .claims_refill = true}},
    {"1 agent, 60k bucket, headers",
     {0, 73},
     .load = {.agents = 1, .size = 0.2},
     .quota = {.meter = METER_BUCKET, .tokens = 60000, .sends_headers = true}},
    {"1 agent, 60k fixed minute",
     {11, 58},
     .load = {.agents = 1, .size = 0.2},
     .quota = {.meter = METER_FIXED, .tokens = 60000}},
    {"12 requests a minute", {19, 36}, .quota.requests = 12},
    {"concurrency of 4", {28, 63}, .quota.concurrency = 4},
    {"limit halves midway",
     {27, 89},
     .quota = {.later_tokens = TOKENS / 2, .change_ms = HALFWAY_MS}},
    {"limit doubles midway",
     {20, 87},
     .quota = {.tokens = TOKENS / 2, .later_tokens = TOKENS, .change_ms = HALFWAY_MS}},
    {"2% stray 429s", {37, 88}, .quota.noise = 0.02},
    {"ample quota, 2% stray 429s", {49, 21}, .quota = {.tokens = AMPLE, .noise = 0.02}},
    {"ample quota, an incident", {71, 20.5}, .quota = {.tokens = AMPLE, .incident = INCIDENT}},
    {"8 processes", {22, 91}, .processes = 8},
    {"8 processes, ample, 2% stray 429s",
     {49, 20},
     .processes = 8,
     .quota = {.tokens = AMPLE, .noise = 0.02}},
    {"8 processes, ample, an incident",
     {71, 19},
     .processes = 8,
     .quota = {.tokens = AMPLE, .incident = INCIDENT}},
    {"steady prompts, ample, 2% stray 429s",
     {49, 9.8},
     .load.is_steady = true,
     .quota = {.tokens = AMPLE, .noise = 0.02}},
    {"steady prompts, ample, an incident",
     {90, 8.6},
     .load.is_steady = true,
     .quota = {.tokens = AMPLE, .incident = INCIDENT}},
};

static const sim_scenario LIMIT_SET[] = {
    {"32 agents", {0, 94}, .load.agents = 32},
    {"batch job", {0, 95}, .load.batch_workers = 128, .quota.tokens = 200000},
    {"3 providers of 2 models", {0, 92}, .load.agents = 48, .providers = 3, .models = 2},
    {"fixed minute", {0, 92}, .quota.meter = METER_FIXED},
    {"all at completion", {16, 87}, .quota.meter = METER_COMPLETION},
    {"burst limit", {11, 89}, .quota.meter = METER_BURST},
    {"1 agent, 60k bucket, headers",
     {0, 73},
     .load = {.agents = 1, .size = 0.2},
     .quota = {.meter = METER_BUCKET, .tokens = 60000, .sends_headers = true}},
    {"2% stray 429s", {19, 89}, .quota.noise = 0.02},
    {"an incident", {38, 88}, .quota.incident = INCIDENT},
    {"8 processes, 2% stray 429s", {19, 89}, .processes = 8, .quota.noise = 0.02},
};

static const sim_scenario TUNED[] = {
    {"32 agents", {0, 94}, .load.agents = 32},
    {"8 agents", {0, 89}, .load.agents = 8},
    {"1 agent, 300k limit", {0, 57}, .load.agents = 1, .quota.tokens = 300000},
    {"batch job", {0, 95}, .load.batch_workers = 128, .quota.tokens = 200000},
    {"agents beside a batch job", {0, 96}, .load = {.agents = 8, .batch_workers = 64}},
    {"slow streams", {0, 88}, .load = {.agents = 32, .slowness = 3}},
    {"all at arrival", {0, 92}, .quota.meter = METER_ARRIVAL},
    {"token bucket", {0, 92}, .quota.meter = METER_BUCKET},
    {"fixed minute", {0, 92}, .quota.meter = METER_FIXED},
    {"all at completion", {16, 87}, .quota.meter = METER_COMPLETION},
    {"hidden burst limit", {11, 89}, .quota.meter = METER_BURST},
    {"limit set 3x too high", {16, 88}, .quota.tokens = TOKENS / 3, .settings.tokens = TOKENS},
    {"limit set 3x too high, headers",
     {0, 88},
     .quota = {.tokens = TOKENS / 3, .sends_headers = true},
     .settings.tokens = TOKENS},
    {"limit halves midway",
     {37, 89},
     .quota = {.later_tokens = TOKENS / 2, .change_ms = HALFWAY_MS}},
    {"limit doubles midway",
     {13, 86},
     .quota = {.tokens = TOKENS / 2, .later_tokens = TOKENS, .change_ms = HALFWAY_MS},
     .settings.tokens = TOKENS},
    {"another program takes 40%", {49, 87}, .load.others = 0.4},
    {"another program takes 40%, headers",
     {27, 90},
     .load.others = 0.4,
     .quota.sends_headers = true},
    {"hidden concurrency of 4", {15, 62}, .quota.concurrency = 4},
    {"hidden concurrency of 4, named",
     {13, 63},
     .quota = {.concurrency = 4, .names_the_limit = true}},
    {"hidden concurrency of 4, slow",
     {14, 52},
     .load = {.agents = 8, .slowness = 3},
     .quota = {.tokens = TOKENS / 3, .concurrency = 4}},
    {"hidden 60 requests a minute",
     {16, 73},
     .load.batch_workers = 32,
     .quota = {.tokens = 200000, .requests = 60, .names_the_limit = true}},
    {"hidden 3 requests a second",
     {94, 87},
     .load.batch_workers = 32,
     .quota = {.tokens = 200000, .requests_per_second = 3}},
    {"hidden 3 requests a second, named",
     {22, 92},
     .load.batch_workers = 32,
     .quota = {.tokens = 200000, .requests_per_second = 3, .names_the_limit = true}},
    {"one stray 429", {1, 71}, .load.agents = 4, .quota.stray_request = 20},
    {"8 processes", {0, 94}, .load.agents = 32, .processes = 8},
    {"8 processes, crashes and outages",
     {18, 87},
     .load.agents = 32,
     .processes = 8,
     .trouble = {.crash_every_ms = 200000, .outage_every_ms = 400000}},
};

static const sim_scenario SHARING[] = {
    {"a person beside 16 agents",
     {0, 91},
     .most_person_wait_s = 6,
     .load = {.agents = 16, .persons = 1}},
    {"a person beside a batch of 1,000",
     {0, 91},
     .most_person_wait_s = 6,
     .load = {.batch_workers = 1000, .persons = 1},
     .quota.tokens = 200000},
    {"the same in one client",
     {0, 95},
     .load = {.batch_workers = 1000, .persons = 1, .has_one_client = true},
     .quota.tokens = 200000},
    {"a person and a batch in 2 processes",
     {0, 90},
     .most_person_wait_s = 6,
     .load = {.batch_workers = 200, .persons = 1},
     .quota.tokens = 200000,
     .processes = 2},
    {"32 agents in one client", {0, 94}, .load = {.agents = 32, .has_one_client = true}},
    {"3 batch clients",
     {0, 92},
     .most_unfair_percent = 10,
     .load = {.batch_workers = 150, .batch_clients = 3},
     .quota.tokens = 200000},
    {"2 batch clients, token bucket",
     {0, 101},
     .most_unfair_percent = 10,
     .load = {.batch_workers = 100, .batch_clients = 2},
     .quota = {.meter = METER_BUCKET, .tokens = 200000, .sends_headers = true}},
    {"2 batch clients, 3 models",
     {0, 92},
     .most_unfair_percent = 10,
     .load = {.batch_workers = 100, .batch_clients = 2},
     .quota.tokens = 200000,
     .models = 3},
    {"2 batch clients, a process each",
     {0, 93},
     .most_unfair_percent = 10,
     .load = {.batch_workers = 200, .batch_clients = 2},
     .quota.tokens = 200000,
     .processes = 2},
    {"3 batch clients across 2 processes",
     {0, 91},
     .most_unfair_percent = 10,
     .load = {.batch_workers = 150, .batch_clients = 3},
     .quota.tokens = 200000,
     .processes = 2},
    {"agents beside a low batch",
     {0, 94},
     .load = {.agents = 24, .batch_workers = 8, .batch_priority = ARL_PRIORITY_LOW}},
    {"an agent that times out, beside a batch",
     {0, 94},
     .load = {.agents = 1, .batch_workers = 12, .size = 0.15},
     .quota.tokens = 30000,
     .trouble.timeout_ms = MINUTE_MS},
};

/* Scenarios that tell the limiter the same. */
typedef struct scenario_group {
    const char *name;
    const sim_scenario *rows;
    size_t count;
    bool sets_limit;
    double safety_factor;
} scenario_group;

static const scenario_group GROUPS[] = {
    {"no config", NO_CONFIG, COUNT_OF(NO_CONFIG), false, 0},
    {"limit set", LIMIT_SET, COUNT_OF(LIMIT_SET), true, 0},
    {"sharing", SHARING, COUNT_OF(SHARING), true, 1},
    {"tuned", TUNED, COUNT_OF(TUNED), true, 1},
};

/* Sixteen agents in one process, for twenty minutes. */
static void fill_in(sim_scenario *scenario, const scenario_group *group)
{
    sim_load *load = &scenario->load;
    scenario->span_ms = (int64_t)2 * HALFWAY_MS;
    scenario->processes = larger(1, scenario->processes);
    scenario->providers = larger(1, scenario->providers);
    scenario->models = larger(1, scenario->models);
    scenario->is_about_turns = group->rows == SHARING;
    scenario->store_latency_ms = 2;
    scenario->trouble.skew_ms = 100;
    scenario->quota.window_ms = MINUTE_MS;
    load->weight_error = 0.1;
    if (load->agents + load->batch_workers == 0) {
        load->agents = 16;
    }
    if (load->size == 0) {
        load->size = 1;
    }
    if (load->slowness == 0) {
        load->slowness = 1;
    }
    if (scenario->quota.tokens == 0) {
        scenario->quota.tokens = TOKENS;
    }
    if (group->sets_limit && scenario->settings.tokens == 0) {
        scenario->settings.tokens = scenario->quota.tokens;
    }
    if (scenario->settings.safety_factor == 0) {
        scenario->settings.safety_factor = group->safety_factor;
    }
}

bool scenario_at(size_t index, sim_scenario *scenario)
{
    for (const scenario_group *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++) {
        if (index < group->count) {
            const sim_scenario *row = &group->rows[index];
            *scenario = *row;
            snprintf(scenario->name, sizeof scenario->name, "%.12s: %.48s", group->name, row->name);
            fill_in(scenario, group);
            return true;
        }
        index -= group->count;
    }
    return false;
}

bool scenario_named(const char *name, sim_scenario *scenario)
{
    for (size_t i = 0; scenario_at(i, scenario); i++) {
        if (strcmp(scenario->name, name) == 0) {
            return true;
        }
    }
    return false;
}
