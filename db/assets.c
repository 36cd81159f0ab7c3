#include "db/assets.h"

#include "model/base/nearest.h"
#include "model/triage/label.h"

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

dq_status asset_find(struct history *history, const char *name, struct asset_row *out,
                     struct dq_error *err)
{
    *out = (struct asset_row){.name = name};
    struct query query = query_start(
        history, NULL, SQL("SELECT timed, step FROM assets WHERE name = ?", sql_text(name)), err);
    bool found = query_next(&query);
    if (found) {
        out->timed = query_int(&query);
        out->step = query_within(&query, -12000, INT64_C(1) << 35); /* 1,000 years either way */
    }
    DQ_TRY(query_end(&query));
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

static dq_status find_bound(struct arena *arena, const struct asset_row *asset, const char *label,
                            bool upper, struct bytes *out, struct dq_error *err)
{
    int64_t ignored = 0;
    *out = upper ? PLACE_HIGHEST : PLACE_LOWEST;
    if (!label)
        return DQ_OK;
    if (asset->timed && !label_time(label, &ignored))
        return dq_fail(err, "%s has no partition '%s', and that does not read as a time",
                       asset->name, label);
    struct buffer place = {0};
    label_bound(&place, label, asset->timed, upper);
    return keep_place(arena, &place, out, err);
}

dq_status asset_range(struct arena *arena, const struct asset_row *asset,
                      const struct label_range *range, struct place_range *out,
                      struct dq_error *err)
{
    DQ_TRY(find_bound(arena, asset, range->first, false, &out->low, err));
    DQ_TRY(find_bound(arena, asset, range->last, true, &out->high, err));
    /* Among times, the upper end is the first moment after the range. */
    int order = bytes_compare(out->low, out->high);
    if (order > 0 || (order == 0 && asset->timed))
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

static dq_status order_naturally(struct history *history, struct arena *arena,
                                 struct asset_row *asset, struct dq_error *err)
{
    const struct asset_row timed = *asset;
    struct sql_value name = sql_text(asset->name);
    struct label_list labels;
    *asset = (struct asset_row){.name = timed.name};
    DQ_TRY(labels_read(history, arena, SQL("SELECT label FROM partitions WHERE asset = ?", name),
                       &labels, err));
    for (size_t i = 0; i < labels.count; i++) {
        struct bytes from, to;
        DQ_TRY(asset_place(arena, &timed, labels.items[i], &from, err));
        DQ_TRY(asset_place(arena, asset, labels.items[i], &to, err));
        DQ_TRY(sql_run(history,
                       SQL("UPDATE partitions SET place = ? WHERE asset = ? AND place = ?",
                           sql_blob(to), name, sql_blob(from)),
                       err));
    }
    DQ_TRY(sql_run(history, SQL("DELETE FROM steps WHERE asset = ?", name), err));
    return sql_run(history, SQL("UPDATE assets SET timed = 0, step = 0 WHERE name = ?", name), err);
}

dq_status asset_admit(struct history *history, const char *name, const char *label,
                      struct asset_row *out, bool *reordered, struct dq_error *err)
{
    int64_t ignored = 0;
    DQ_TRY(sql_run(
        history,
        SQL("INSERT OR IGNORE INTO assets VALUES (?, 1, 0, 0, 0, 0, NULL)", sql_text(name)), err));
    DQ_TRY(asset_find(history, name, out, err));
    *reordered = out->timed && label && !label_time(label, &ignored);
    if (!*reordered)
        return DQ_OK;
    struct arena arena = {0};
    dq_status status = order_naturally(history, &arena, out, err);
    arena_free(&arena);
    return status;
}

/* 0 unless the labels are two different times. */
static int64_t distance(const char *earlier, const char *later)
{
    int64_t from = 0, to = 0;
    return label_time(earlier, &from) && label_time(later, &to) ? step_between(from, to) : 0;
}

static dq_status count_step(struct history *history, const char *asset, int64_t step,
                            int64_t change, struct dq_error *err)
{
    if (step == 0)
        return DQ_OK;
    DQ_TRY(sql_run(history,
                   SQL("INSERT INTO steps VALUES (?1, ?2, ?3)"
                       " ON CONFLICT DO UPDATE SET count = count + ?3",
                       sql_text(asset), sql_int(step), sql_int(change)),
                   err));
    return sql_run(history,
                   SQL("DELETE FROM steps WHERE asset = ? AND step = ? AND count = 0",
                       sql_text(asset), sql_int(step)),
                   err);
}

/* Whether a third of the neighbours keep `step`. An asset may have as many distances as partitions,
 * so they are added up only if neither bound decides: there are no more pairs of neighbours than
 * the asset had partitions before its newest, and no fewer than it has distances. */
static dq_status is_common(struct history *history, const char *asset, int64_t step, bool *out,
                           struct dq_error *err)
{
    int64_t common = 0;
    DQ_TRY(sql_number(
        history,
        SQL("WITH own (most) AS (SELECT 3 * count FROM steps WHERE asset = ?1 AND step = ?2)"
            " SELECT iif(most >= (SELECT partitions FROM assets WHERE name = ?1), 1,"
            " most >= (SELECT sum(count) FROM (SELECT count FROM steps WHERE asset = ?1"
            " LIMIT (SELECT most + 1 FROM own)))) FROM own",
            sql_text(asset), sql_int(step)),
        &common, err));
    *out = common;
    return DQ_OK;
}

/* Whether the rhythm is sure to stand. Only the distances in `added` can have become common. */
static dq_status keeps_step(struct history *history, const struct asset_row *asset,
                            const int64_t added[2], bool *out, struct dq_error *err)
{
    *out = true;
    if (asset->step != 0)
        DQ_TRY(is_common(history, asset->name, asset->step, out, err));
    for (size_t i = 0; *out && i < 2; i++) {
        bool rivals = false;
        if (added[i] != asset->step)
            DQ_TRY(is_common(history, asset->name, added[i], &rivals, err));
        *out = !rivals;
    }
    return DQ_OK;
}

/* The rhythm is the shortest distance that a third of the neighbours keep, so that neither gaps nor
 * a stray partition off the beat can set it. */
static dq_status update_step(struct history *history, struct arena *arena, struct asset_row *asset,
                             const char *label, struct bytes place, struct dq_error *err)
{
    struct sql_value name = sql_text(asset->name);
    struct query query = query_start(
        history, arena,
        SQL("SELECT (SELECT label FROM partitions WHERE asset = ?1 AND place < ?2"
            " ORDER BY place DESC), (SELECT label FROM partitions WHERE asset = ?1 AND place > ?2"
            " ORDER BY place)",
            name, sql_blob(place)),
        err);
    const char *before = NULL, *after = NULL;
    if (query_next(&query)) {
        before = query_text(&query);
        after = query_text(&query);
    }
    DQ_TRY(query_end(&query));
    const int64_t added[] = {distance(before, label), distance(label, after)};
    bool stands = false;
    DQ_TRY(count_step(history, asset->name, distance(before, after), -1, err));
    DQ_TRY(count_step(history, asset->name, added[0], 1, err));
    DQ_TRY(count_step(history, asset->name, added[1], 1, err));
    DQ_TRY(keeps_step(history, asset, added, &stands, err));
    if (stands)
        return DQ_OK;
    return sql_number(history,
                      SQL("SELECT step FROM steps WHERE asset = ?1"
                          " AND 3 * count >= (SELECT sum(count) FROM steps WHERE asset = ?1)"
                          " ORDER BY iif(step < 0, -step * 30 * 86400, step) LIMIT 1",
                          name),
                      &asset->step, err);
}

dq_status asset_add_partition(struct history *history, struct arena *arena, struct asset_row *asset,
                              const char *label, int64_t state, struct dq_error *err)
{
    struct bytes place;
    DQ_TRY(asset_place(arena, asset, label, &place, err));
    DQ_TRY(sql_run(history,
                   SQL("INSERT INTO partitions (asset, place, label, state, runs)"
                       " VALUES (?, ?, ?, ?, 0)",
                       sql_text(asset->name), sql_blob(place), sql_text(label), sql_int(state)),
                   err));
    if (asset->timed && label)
        DQ_TRY(update_step(history, arena, asset, label, place, err));
    return sql_run(history,
                   SQL("UPDATE assets SET partitions = partitions + 1, step = ? WHERE name = ?",
                       sql_int(asset->step), sql_text(asset->name)),
                   err);
}
