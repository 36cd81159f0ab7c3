#include "db/assets.h"

#include "db/bookkeeping.h"
#include "model/base/nearest.h"
#include "model/triage/label.h"
#include "model/triage/step.h"

static dq_status unknown_asset(struct history *history, const char *name, struct dq_error *err)
{
    struct arena arena = {0};
    struct nearest nearest = {.typed = name};
    struct query query = query_start(history, &arena, PLAIN_SQL("SELECT name FROM assets"), err);
    while (query_next(&query))
        nearest_offer(&nearest, query_name(&query));
    dq_status status = query_end(&query);
    if (status == DQ_OK) {
        status = nearest_fail(&nearest, "asset", err);
        dq_error_prefix(err, "%s", history->path);
    }
    arena_free(&arena);
    return status;
}

int64_t query_step(struct query *query)
{
    return query_within(query, STEP_MONTH_ENDS - 12000, INT64_C(1) << 35); /* 1,000 years */
}

unsigned query_days_off(struct query *query)
{
    return (unsigned)query_within(query, 0, (1 << DAYS_PER_WEEK) - 2);
}

_Static_assert(INCIDENT_MISSING == 5, "the index open_gaps spells it out");
#define OPEN_GAPS " FROM findings INDEXED BY open_gaps WHERE asset = ?1 AND kind = 5 AND waiver = 0"

dq_status asset_find(struct history *history, const char *name, struct asset_row *out,
                     struct dq_error *err)
{
    struct arena arena = {0};
    *out = (struct asset_row){.name = name};
    struct query query = query_start(
        history, &arena,
        SQL("SELECT timed, step, coalesce((SELECT min(step)" OPEN_GAPS " AND step > 0),"
            " (SELECT max(step)" OPEN_GAPS ")), days_off,"
            " (SELECT json FROM schedules WHERE asset = ?1) FROM assets WHERE name = ?1",
            sql_text(name)),
        err);
    bool found = query_next(&query);
    if (found) {
        out->timed = query_int(&query);
        out->step = query_step(&query);
        out->open_step = query_step(&query);
        out->days_off = query_days_off(&query);
        const char *declared = query_text(&query);
        if (declared && query.status == DQ_OK)
            query.status = schedules_parse(history, name, bytes_of(declared), &out->declared, err);
    }
    dq_status status = query_end(&query);
    arena_free(&arena);
    DQ_TRY(status);
    return found ? DQ_OK : unknown_asset(history, name, err);
}

static dq_status keep_place(struct arena *arena, struct buffer *place, struct bytes *out,
                            struct dq_error *err)
{
    out->size = place->size;
    out->data = arena_take_text(arena, place);
    return out->data ? DQ_OK : dq_no_memory(err);
}

dq_status asset_place(struct arena *arena, const struct asset_row *asset, const char *label,
                      struct bytes *out, struct dq_error *err)
{
    struct buffer place = {0};
    label_place(&place, label, asset->timed);
    return keep_place(arena, &place, out, err);
}

dq_status places_of_times(struct arena *arena, int64_t from, int64_t to, struct place_range *out,
                          struct dq_error *err)
{
    struct buffer low = {0}, high = {0};
    time_place(&low, from);
    DQ_TRY(keep_place(arena, &low, &out->low, err));
    time_place(&high, to < INT64_MAX ? to + 1 : to);
    return keep_place(arena, &high, &out->high, err);
}

/* Leaves `*out` for an open end. Among times, a label that is not there is a mistyped time. */
static dq_status find_named_end(struct history *history, struct arena *arena,
                                const struct asset_row *asset, const char *label, struct bytes *out,
                                struct dq_error *err)
{
    int64_t is_stray = 0;
    if (!label)
        return DQ_OK;
    DQ_TRY(asset_place(arena, asset, label, out, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT 1 FROM partitions WHERE asset = ?1 AND place > ?3 AND NOT EXISTS"
                          " (SELECT 1 FROM partitions WHERE asset = ?1 AND place = ?2)",
                          sql_text(asset->name), sql_blob(*out), sql_blob(PLACE_BEFORE_TIMES)),
                      &is_stray, err));
    if (is_stray)
        return dq_fail(err, "%s has no partition '%s', and that does not read as a time",
                       asset->name, label);
    return DQ_OK;
}

dq_status asset_range(struct history *history, struct arena *arena, const struct asset_row *asset,
                      const struct label_range *range, struct place_range *out,
                      struct dq_error *err)
{
    struct time_span from = {.first = INT64_MIN}, to = {.end = INT64_MAX};
    bool from_time = asset->timed && label_span(range->first, &from);
    bool to_time = asset->timed && label_span(range->last, &to);
    *out = PLACES_ALL;
    if (from_time || to_time)
        DQ_TRY(places_of_times(arena, from.first, to.end, out, err));
    if (!from_time)
        DQ_TRY(find_named_end(history, arena, asset, range->first, &out->low, err));
    if (!to_time)
        DQ_TRY(find_named_end(history, arena, asset, range->last, &out->high, err));
    if (from.first > to.end || bytes_compare(out->low, out->high) > 0)
        return dq_fail(err, "the range is empty: '%s' comes after '%s'", range->first, range->last);
    return DQ_OK;
}

dq_status labels_read(struct history *history, struct arena *arena, struct sql sql,
                      struct label_list *out, struct dq_error *err)
{
    struct query query = query_start(history, arena, sql, err);
    while (query_next(&query)) {
        const char *label = query_text(&query);
        query_add(&query, &label, sizeof label);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

dq_status asset_admit(struct history *history, const char *name, struct asset_row *out,
                      struct dq_error *err)
{
    DQ_TRY(sql_run(history,
                   SQL("INSERT OR IGNORE INTO assets (name, timed, step, runs, partitions, failing)"
                       " VALUES (?, 1, 0, 0, 0, 0)",
                       sql_text(name)),
                   err));
    return asset_find(history, name, out, err);
}

static dq_status place_partition(struct history *history, struct arena *arena,
                                 struct asset_row *asset, const char *label, int64_t state,
                                 struct dq_error *err)
{
    struct bytes place;
    struct time_span span = {0};
    bool is_time = asset->timed && label_span(label, &span);
    DQ_TRY(asset_place(arena, asset, label, &place, err));
    DQ_TRY(sql_run(history,
                   SQL("INSERT INTO partitions (asset, place, label, state, runs, reach)"
                       " VALUES (?1, ?2, ?3, ?4, 0, iif(?5, ?6, NULL))",
                       sql_text(asset->name), sql_blob(place), sql_text(label), sql_int(state),
                       sql_int(span_is_range(span)), sql_int(span.end)),
                   err));
    if (is_time)
        DQ_TRY(rhythm_add(history, arena, asset, label, place, err));
    return sql_run(history,
                   SQL("UPDATE assets SET partitions = partitions + 1, step = ?, days_off = ?"
                       " WHERE name = ?",
                       sql_int(asset->step), sql_int(asset->days_off), sql_text(asset->name)),
                   err);
}

/* After `asset->timed` has changed. */
static dq_status place_anew(struct history *history, struct arena *arena, struct asset_row *asset,
                            struct dq_error *err)
{
    struct sql_value name = sql_text(asset->name);
    asset->step = asset->open_step = 0;
    asset->days_off = 0;
    DQ_TRY(sql_run(history, SQL("DELETE FROM weekdays WHERE asset = ?", name), err));
    DQ_TRY(sql_run(history, SQL("DELETE FROM steps WHERE asset = ?", name), err));
    DQ_TRY(sql_run(history,
                   SQL("UPDATE assets SET timed = ?, step = 0, partitions = 0 WHERE name = ?",
                       sql_int(asset->timed), name),
                   err));
    /* SQLite has deleted every row by the time that it returns the first. */
    struct query query = query_start(
        history, arena, SQL("DELETE FROM partitions WHERE asset = ? RETURNING label, state", name),
        err);
    while (query_next(&query)) {
        const char *label = query_text(&query);
        int64_t state = query_int(&query);
        if (query.status == DQ_OK)
            query.status = place_partition(history, arena, asset, label, state, err);
    }
    DQ_TRY(query_end(&query));
    return sql_run(
        history, SQL("UPDATE partitions SET runs = " COUNT_OF_RUNS " WHERE asset = ?", name), err);
}

/* Among batches numbered from 1 to 3000, 2026 is no year. So labels such as 2026 and 20261201 are
 * times unless most numbers are not, and no other label is a time. */
static dq_status vote_on_order(struct history *history, const char *asset, const char *label,
                               int64_t *timed, struct dq_error *err)
{
    bool is_time = label_time(label, &(int64_t){0}), is_number = label && label_is_number(label);
    return sql_number(
        history,
        SQL("UPDATE assets SET sure_times = sure_times + ?, odd_numbers = odd_numbers + ?"
            " WHERE name = ? RETURNING sure_times > 0 OR odd_numbers <= 1",
            sql_int(is_time && !is_number),
            sql_int(!is_number ? 0
                    : is_time  ? -1
                               : 1),
            sql_text(asset)),
        timed, err);
}

dq_status asset_add_partition(struct history *history, struct arena *arena, struct asset_row *asset,
                              const char *label, int64_t state, struct dq_error *err)
{
    int64_t timed = 0;
    DQ_TRY(vote_on_order(history, asset->name, label, &timed, err));
    if (asset->timed != (timed != 0)) {
        asset->timed = timed;
        DQ_TRY(place_anew(history, arena, asset, err));
    }
    return place_partition(history, arena, asset, label, state, err);
}
