#include "report/status.h"

#include "ledger/peers.h"
#include "quota/placement.h"
#include "report/backoffs.h"
#include "report/budgets.h"
#include "report/clients.h"
#include "report/gauges.h"
#include "report/limit_rows.h"
#include "report/wording.h"
#include "schedule/queue.h"

static void add_config(const arl_ledger *ledger, arl_text *text)
{
    const arl_limits *limits = arl_config_top_limits(ledger->quota->config);
    arl_text_format(text,
                    "Status: loaded\nConfig:\n  TPM limit: {g} (effective: {g})\n  RPM limit: {g}\n"
                    "  Safety factor: {d}\n  Window: {d}s\n  Verbose: {b}\n  Count failed: {b}\n",
                    limits->limit[ARL_TOKENS], arl_placement_effective_limit(limits, ARL_TOKENS),
                    limits->limit[ARL_REQUESTS], limits->safety_factor,
                    (double)limits->window_ms / 1000, ledger->quota->settings.verbose,
                    ledger->quota->settings.count_failed_attempts);
}

static void add_totals(const arl_ledger *ledger, const arl_backoffs *backoffs, arl_text *text)
{
    int64_t entries = 0;
    int64_t tokens = 0;
    int64_t own = 0;
    int64_t waiting = 0;
    ARL_EACH (link, &ledger->quota->pool_list) {
        const arl_pool *pool = ARL_ITEM(link, arl_pool, in_quota);
        entries += pool->entries;
        tokens += pool->load.used.of[ARL_TOKENS];
        own += pool->load.own.of[ARL_TOKENS];
        waiting += arl_queue_own_length(pool) + arl_backoffs_of(backoffs, pool).count;
    }
    arl_text_format(text, "Current:\n  Window entries: {g}\n  Current TPM: {g}\n  Waiting: {g}\n",
                    entries, tokens, waiting);
    if (!ledger->quota->changes.is_shared) {
        arl_text_add(text, "Store: memory (this process only)");
        return;
    }
    const char *problem = arl_text_string(&ledger->problem);
    arl_text_format(text, "Store: {p}\n", arl_config_store_label(ledger->quota->config));
    if (ledger->is_down) {
        arl_text_format(text, "  Health: unavailable ({s}); using 1/{i} of each limit\n",
                        problem ? problem : "", ledger->share);
    } else {
        arl_text_add(text, "  Health: ok\n");
    }
    arl_text_format(text, "  Other processes: {g} active, {g} token{+}",
                    arl_peers_count(ledger) - 1, tokens - own);
}

static void add_pool(const arl_ledger *ledger, arl_text *text, const arl_pool *pool,
                     const arl_pool_report *report, arl_backoff_sum backoffs)
{
    arl_text_format(text, "\nPool {p}: {g} in flight, {g} waiting", pool->name,
                    pool->load.used.of[ARL_CONCURRENCY], arl_queue_length(pool) + backoffs.count);
    const arl_outlook *first = report->outlooks;
    if (first) {
        arl_text_format(text, " ({s}", arl_wording_reason(first->obstacle.reason));
        arl_text_format(text, first->goes_ms < ARL_NEVER ? "; next in {i}s)" : ")",
                        arl_whole_seconds(first->goes_ms - ledger->quota->now_ms));
    } else if (backoffs.first) {
        const int64_t goes_ms = arl_backoffs_goes_ms(ledger->quota, backoffs.first);
        arl_text_format(text, " ({s}; next in {i}s)", arl_wording_reason(ARL_FOR_RETRY),
                        arl_whole_seconds(goes_ms - ledger->quota->now_ms));
    }
    arl_limit_rows_write_status(ledger, pool, report, text);
    if (pool->retry_after_ms > ledger->quota->now_ms) {
        arl_text_format(text, "\n  a 429 asked for a wait that ends in {g}s",
                        arl_whole_seconds(pool->retry_after_ms - ledger->quota->now_ms));
    }
    arl_budgets_write_status(ledger->quota, pool, report, text);
    ARL_EACH (link, &pool->lanes) {
        const arl_lane *lane = ARL_ITEM(link, arl_lane, in_pool);
        const int64_t cooling_ms = lane->cooldown.until_ms - ledger->quota->now_ms;
        if (cooling_ms > 0) {
            arl_text_format(text, "\n  {p}", lane->model);
            arl_gauges_write_key(ledger->quota, report, lane->key_id, text);
            arl_text_format(text, " is cooling down for {i}s after a 429",
                            arl_whole_seconds(cooling_ms));
        }
        if (arl_gauges_is_paced(lane)) {
            arl_text_format(text, "\n  {p}", lane->model);
            arl_gauges_write_key(ledger->quota, report, lane->key_id, text);
            arl_text_format(
                text, " is paced ({s})",
                arl_wording_source(pool->limits.burst_ms ? ARL_CONFIGURED : ARL_LEARNED));
        }
    }
    arl_clients_write_status(ledger->quota, pool, report, text);
}

void arl_status_write(const arl_ledger *ledger, arl_text *text)
{
    arl_backoffs backoffs = arl_backoffs_read(ledger->scheduler);
    add_config(ledger, text);
    add_totals(ledger, &backoffs, text);
    ARL_EACH (link, &ledger->quota->pool_list) {
        const arl_pool *pool = ARL_ITEM(link, arl_pool, in_quota);
        arl_pool_report report;
        if (arl_gauges_read(ledger->quota, pool, &report)) {
            add_pool(ledger, text, pool, &report, arl_backoffs_of(&backoffs, pool));
            arl_gauges_free(&report);
        }
    }
    arl_backoffs_free(&backoffs);
}
