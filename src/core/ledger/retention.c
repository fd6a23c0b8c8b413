#include "ledger/retention.h"

#include <string.h>

#include "ledger/budget_facts.h"
#include "ledger/peers.h"
#include "ledger/restate.h"

int64_t arl_retention_own_keep_ms(const arl_ledger *ledger)
{
    return 2 * ledger->quota->longest_window_ms + arl_peers_lease_ms(ledger);
}

static int64_t keep_ms_for_all(const arl_ledger *ledger)
{
    const int64_t wish_ms =
        ledger->peer_keep_until_ms > ledger->quota->now_ms ? ledger->peer_keep_ms : 0;
    return arl_max(arl_retention_own_keep_ms(ledger), wish_ms);
}

void arl_retention_note_wish(arl_ledger *ledger, int64_t keep_ms, int64_t date_ms)
{
    keep_ms = arl_min(keep_ms, INT64_C(64) * ARL_DAY_MS);
    if (keep_ms >= keep_ms_for_all(ledger)) {
        ledger->peer_keep_ms = keep_ms;
        ledger->peer_keep_until_ms = date_ms + keep_ms;
    }
}

static void pass_old_marks(arl_ledger *ledger)
{
    const int64_t before_ms = ledger->quota->now_ms - keep_ms_for_all(ledger);
    while (ledger->mark_count > 0 && ledger->marks[0].date_ms <= before_ms) {
        ledger->trimmable = ledger->marks[0].position;
        ledger->trimmable_ms = ledger->marks[0].date_ms;
        ledger->mark_count--;
        memmove(ledger->marks, ledger->marks + 1, ledger->mark_count * sizeof *ledger->marks);
    }
}

void arl_retention_note_record(arl_ledger *ledger, int64_t position, int64_t date_ms)
{
    pass_old_marks(ledger);
    const size_t count = ledger->mark_count;
    const int64_t last_ms = count > 0 ? ledger->marks[count - 1].date_ms : 0;
    if (count < ARL_RETENTION_MARKS && date_ms - last_ms >= keep_ms_for_all(ledger) / 6) {
        ledger->marks[ledger->mark_count++] = (arl_mark){position, date_ms};
    }
}

int64_t arl_retention_take(arl_ledger *ledger)
{
    pass_old_marks(ledger);
    /* A second's use is restated only by a process that has read all of it. */
    if (ledger->trimmable <= ledger->trimmed ||
        ledger->synced_ms - ledger->trimmable_ms < ARL_SECOND_MS) {
        return 0;
    }
    ledger->trimmed = ledger->trimmable;
    arl_restate_lessons(ledger, ledger->quota->now_ms - keep_ms_for_all(ledger) / 2);
    arl_restate_charts(ledger, ledger->quota->now_ms - keep_ms_for_all(ledger) / 6);
    arl_budget_facts_restate(ledger, ledger->trimmable_ms + ARL_SECOND_MS);
    return ledger->trimmed;
}

void arl_retention_start_over(arl_ledger *ledger)
{
    ledger->mark_count = 0;
    ledger->trimmable = 0;
    ledger->trimmed = 0;
}
