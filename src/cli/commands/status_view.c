#include "status_view.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BAR_CELLS = 20 };

static json_object *field(json_object *object, const char *name)
{
    return json_object_object_get(object, name);
}

static int64_t number(json_object *object, const char *name)
{
    return json_object_get_int64(field(object, name));
}

static const char *string(json_object *object, const char *name)
{
    const char *text = json_object_get_string(field(object, name));
    return text != NULL ? text : "";
}

static size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* Two rows of one model then need their keys to tell them apart. */
static bool has_several_keys(json_object *pool)
{
    json_object *models = field(pool, "models");
    const char *first = "";
    for (size_t i = 0; i < length_of(models); i++) {
        const char *key = string(json_object_array_get_idx(models, i), "key");
        first = *first != '\0' ? first : key;
        if (*key != '\0' && strcmp(key, first) != 0) {
            return true;
        }
    }
    return false;
}

static void add_model(arl_text *text, json_object *row, const char *member, bool names_keys)
{
    arl_text_add_plain(text, string(row, member));
    if (names_keys && field(row, "key") != NULL) {
        arl_text_format(text, " on key {p}", string(row, "key"));
    }
}

static void set_look(arl_text *text, status_style style, const char *code)
{
    if (style.has_color) {
        arl_text_format(text, "\033[{s}m", code);
    }
}

static void draw_bar(arl_text *text, double share, status_style style)
{
    /* Any use shows, and only a full quota fills the bar. */
    const double cells = share > 0 ? fmax(1, floor(share * BAR_CELLS)) : 0;
    arl_text_add(text, "[");
    set_look(text, style, share >= 0.95 ? "31" : share >= 0.75 ? "33" : "32");
    for (int cell = 0; cell < BAR_CELLS; cell++) {
        const char *full = style.has_unicode ? "█" : "#";
        const char *empty = style.has_unicode ? "·" : ".";
        arl_text_add(text, cell < cells ? full : empty);
    }
    set_look(text, style, "0");
    char percent[32];
    snprintf(percent, sizeof percent, "] %3.0f%%", floor(share * 100 + 1e-9));
    arl_text_add(text, percent);
}

static void draw_use(arl_text *text, json_object *row, status_style style)
{
    const int64_t used = number(row, "used");
    const int64_t limit = number(row, "limit");
    char label[32];
    snprintf(label, sizeof label, "  %-13s", string(row, "measure"));
    arl_text_add_plain(text, label);
    draw_bar(text, limit > 0 ? (double)used / (double)limit : 0, style);
    arl_text_format(text, "  {g} / {g}", used, limit);
}

static void draw_limit(arl_text *text, json_object *row, bool names_keys, status_style style)
{
    draw_use(text, row, style);
    arl_text_format(text, " ({p}", string(row, "source"));
    if (field(row, "model") != NULL) {
        arl_text_add(text, " for ");
        add_model(text, row, "model", names_keys);
    }
    arl_text_add(text,
                 json_object_get_boolean(field(row, "enforced")) ? ")\n" : ", not enforced)\n");
}

static void draw_budget(arl_text *text, json_object *row, status_style style)
{
    draw_use(text, row, style);
    arl_text_format(text, " (budget per {p}", string(row, "per"));
    if (field(row, "resetsInMs") != NULL) {
        arl_text_add(text, json_object_get_boolean(field(row, "rolling")) ? ", more in "
                                                                          : ", resets in ");
        arl_text_add_duration(text, number(row, "resetsInMs"));
    }
    arl_text_add(text, ")\n");
}

static void draw_spent(arl_text *text, json_object *row)
{
    arl_text_add(text, "  the provider says that the quota of ");
    add_model(text, row, "model", true);
    arl_text_add(text, " is spent");
    if (field(row, "resetsInMs") != NULL) {
        arl_text_add(text, ", and resets in ");
        arl_text_add_duration(text, number(row, "resetsInMs"));
    }
    arl_text_add(text, "\n");
}

static void draw_day(arl_text *text, json_object *pool, const char *name)
{
    json_object *day = field(pool, name);
    char label[32];
    snprintf(label, sizeof label, "  %-13s", name);
    arl_text_format(text, "{s}{g} request{+}, {g} token{+}", label, number(day, "requests"),
                    number(day, "tokens"));
    arl_text_format(text, number(day, "overflowed") > 0 ? ", {g} overflowed\n" : "\n",
                    number(day, "overflowed"));
}

static void draw_model(arl_text *text, json_object *model, bool names_keys)
{
    if (number(model, "coolingMs") > 0) {
        arl_text_add(text, "  ");
        add_model(text, model, "name", names_keys);
        arl_text_format(text, " cools down for {i}s after a 429\n",
                        (number(model, "coolingMs") + 999) / 1000);
    }
    if (json_object_get_boolean(field(model, "paced"))) {
        arl_text_add(text, "  ");
        add_model(text, model, "name", names_keys);
        arl_text_add(text, " is paced\n");
    }
}

/* One row alone would only repeat the pool's. */
static void draw_users(arl_text *text, const char *kind, json_object *rows)
{
    for (size_t i = 0; length_of(rows) > 1 && i < length_of(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        arl_text_format(text, "  {s} {p}: {g} token{+} in {g} request{+}", kind,
                        field(row, "name") != NULL ? string(row, "name") : "(all others)",
                        number(row, "tokens"), number(row, "requests"));
        arl_text_format(text, number(row, "waiting") > 0 ? ", {g} waiting\n" : "\n",
                        number(row, "waiting"));
    }
}

static void draw_pool(arl_text *text, json_object *pool, status_style style)
{
    arl_text_add(text, "\n");
    set_look(text, style, "1");
    arl_text_add_plain(text, string(pool, "name"));
    set_look(text, style, "0");
    arl_text_format(text, ": {g} in flight, {g} waiting, {d}s window\n", number(pool, "inFlight"),
                    number(pool, "waiting"), (double)number(pool, "windowMs") / 1000);
    const bool names_keys = has_several_keys(pool);
    json_object *limits = field(pool, "limits");
    for (size_t i = 0; i < length_of(limits); i++) {
        draw_limit(text, json_object_array_get_idx(limits, i), names_keys, style);
    }
    json_object *budgets = field(pool, "budgets");
    for (size_t i = 0; i < length_of(budgets); i++) {
        draw_budget(text, json_object_array_get_idx(budgets, i), style);
    }
    draw_day(text, pool, "today");
    draw_day(text, pool, "yesterday");
    json_object *spent = field(pool, "spent");
    for (size_t i = 0; i < length_of(spent); i++) {
        draw_spent(text, json_object_array_get_idx(spent, i));
    }
    json_object *models = field(pool, "models");
    for (size_t i = 0; i < length_of(models); i++) {
        draw_model(text, json_object_array_get_idx(models, i), names_keys);
    }
    if (number(pool, "drainMs") > 0) {
        arl_text_format(text, "  the queue will take about {g}s\n",
                        (number(pool, "drainMs") + 999) / 1000);
    }
    draw_users(text, "client", field(pool, "clients"));
    draw_users(text, "key", field(pool, "keys"));
}

bool status_view_problem(arl_text *text, json_object *snapshot)
{
    json_object *store = field(snapshot, "store");
    if (json_object_get_boolean(field(store, "healthy"))) {
        return false;
    }
    arl_text_format(text, "cannot read the store {p}: {p}", string(store, "name"),
                    string(store, "problem"));
    return true;
}

void status_view_draw(arl_text *text, json_object *snapshot, status_style style)
{
    json_object *store = field(snapshot, "store");
    const int64_t others = number(store, "processes") - 1;
    arl_text_format(text, "Store: {p} ({g} active {s})\n", string(store, "name"), others,
                    others == 1 ? "process" : "processes");
    json_object *pools = field(snapshot, "pools");
    if (length_of(pools) == 0) {
        arl_text_add(text, "\nNo recent requests.\n");
    }
    for (size_t i = 0; i < length_of(pools); i++) {
        draw_pool(text, json_object_array_get_idx(pools, i), style);
    }
}
