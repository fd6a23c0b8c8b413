/* The simulated provider is the yardstick, so its meters are checked by exact values. */
#include <stdlib.h>

#include "provider.h"
#include "testing.h"

static sim_provider provider_with(sim_meter meter)
{
    return (sim_provider){.quota = {.meter = meter, .window_ms = 60000, .tokens = 600}};
}

static sim_verdict verdict(sim_provider *provider, int64_t input, int64_t now_ms)
{
    return provider_receive(provider, input, now_ms).verdict;
}

/* 500 tokens in at 10 s, and 100 out at 20 s. */
static sim_provider filled(sim_meter meter)
{
    sim_provider provider = provider_with(meter);
    const sim_response response = provider_receive(&provider, 500, 10000);
    assert_int_equal(response.verdict, VERDICT_SERVED);
    provider_complete(&provider, &response, 100, 20000);
    return provider;
}

static void assert_first_served_at(sim_meter meter, int64_t input, int64_t at_ms)
{
    sim_provider provider = filled(meter);
    assert_int_equal(verdict(&provider, input, at_ms - 1), VERDICT_TOKENS);
    assert_int_equal(verdict(&provider, input, at_ms), VERDICT_SERVED);
    free(provider.charges);
}

TEST(each_meter_frees_tokens_at_its_own_time)
{
    assert_first_served_at(METER_SPLIT, 500, 70000);
    assert_first_served_at(METER_SPLIT, 501, 80000);
    assert_first_served_at(METER_ARRIVAL, 600, 70000);
    assert_first_served_at(METER_FIXED, 600, 60000);
    assert_first_served_at(METER_COMPLETION, 1, 80000);
    assert_first_served_at(METER_BUCKET, 200, 30000);
}

TEST(a_burst_allowance_runs_into_debt)
{
    sim_provider provider = provider_with(METER_BURST);
    assert_int_equal(verdict(&provider, 300, 0), VERDICT_SERVED);
    assert_int_equal(verdict(&provider, 1, 20000), VERDICT_TOKENS);
    assert_int_equal(verdict(&provider, 1, 20001), VERDICT_SERVED);
    free(provider.charges);
}

TEST(other_limits_refuse_for_their_own_reason)
{
    sim_provider provider = provider_with(METER_SPLIT);
    provider.quota.stray_request = 1;
    provider.quota.concurrency = provider.quota.requests_per_second = 1;
    provider.quota.requests = 2;
    assert_int_equal(verdict(&provider, 1, 0), VERDICT_STRAY);
    assert_int_equal(verdict(&provider, 601, 0), VERDICT_TOO_LARGE);
    sim_response response = provider_receive(&provider, 1, 0);
    assert_int_equal(verdict(&provider, 1, 1), VERDICT_CONCURRENCY);
    provider_complete(&provider, &response, 1, 2);
    assert_int_equal(verdict(&provider, 1, 999), VERDICT_REQUESTS);
    response = provider_receive(&provider, 1, 1000);
    assert_int_equal(response.verdict, VERDICT_SERVED);
    provider_complete(&provider, &response, 1, 1001);
    assert_int_equal(verdict(&provider, 1, 59999), VERDICT_REQUESTS);
    free(provider.charges);
}

TEST(headers_state_what_is_left)
{
    sim_provider provider = filled(METER_SPLIT);
    provider.quota.sends_headers = true;
    const sim_response response = provider_receive(&provider, 25, 30000);
    assert_string_equal(response.headers, "x-ratelimit-limit-tokens: 600\n"
                                          "x-ratelimit-remaining-tokens: 0\n"
                                          "x-ratelimit-reset-tokens: 60000ms\n"
                                          "retry-after: 3\n");
    free(provider.charges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_meter_frees_tokens_at_its_own_time),
        cmocka_unit_test(a_burst_allowance_runs_into_debt),
        cmocka_unit_test(other_limits_refuse_for_their_own_reason),
        cmocka_unit_test(headers_state_what_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
