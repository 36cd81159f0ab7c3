#include "db/earlier.h"

#include "db/bookkeeping.h"

struct look_back {
    struct history *history;
    struct arena *arena;
    struct asset_row asset;
    struct bytes place; /* of the label that is asked about */
    bool is_time;
    int64_t time;
    struct earlier_list *out;
};

static dq_status backfill_reaches_on(const struct look_back *look, int64_t run, bool *out,
                                     struct dq_error *err)
{
    struct label_list covered;
    DQ_TRY(labels_read(look->history, look->arena,
                       SQL("SELECT label FROM covers WHERE run = ?", sql_int(run)), &covered, err));
    for (size_t i = 0; !*out && i < covered.count; i++) {
        struct bytes place;
        DQ_TRY(asset_place(look->arena, &look->asset, covered.items[i], &place, err));
        *out = bytes_compare(place, look->place) >= 0;
    }
    return DQ_OK;
}

static dq_status add_partition(const struct look_back *look, const char *label,
                               struct dq_error *err)
{
    struct earlier_partition found = {.label = label ? label : ""};
    struct time_span span;
    bool is_backfill = false;
    struct query query = query_start(
        look->history, look->arena,
        SQL("SELECT id, label, backfill, time, micros FROM" PARTITION_RUNS
            " WHERE status NOT IN (?3, ?4)" NEWEST_FIRST " LIMIT 1",
            sql_text(look->asset.name), sql_text(label), sql_int(RUN_ERROR), sql_int(RUN_SKIPPED)),
        err);
    if (query_next(&query)) {
        found.run = query_int(&query);
        found.label = query_name(&query);
        is_backfill = query_int(&query);
    }
    DQ_TRY(query_end(&query));
    for (size_t i = look->out->count; is_backfill && i-- > 0;) {
        if (look->out->items[i].run == found.run)
            return DQ_OK;
    }
    if (is_backfill)
        DQ_TRY(backfill_reaches_on(look, found.run, &found.reaches_on, err));
    else if (look->is_time && label_span(label, &span) && span_is_range(span))
        found.reaches_on = span.end >= look->time;
    look->out->items[look->out->count++] = found;
    return DQ_OK;
}

static dq_status list_earlier(struct look_back *look, size_t within, struct dq_error *err)
{
    struct sql_value name = sql_text(look->asset.name), limit = sql_int((int64_t)within);
    struct bytes class = {look->place.data, 1};
    struct label_list singles, ranges = {0};
    DQ_TRY(labels_read(look->history, look->arena,
                       SQL("SELECT label FROM partitions WHERE asset = ?1 AND place > ?2"
                           " AND place < ?3 AND reach IS NULL ORDER BY place DESC LIMIT ?4",
                           name, sql_blob(class), sql_blob(look->place), limit),
                       &singles, err));
    int64_t oldest = INT64_MIN, has_times = 0;
    if (look->is_time) {
        if (singles.count == within && !label_time(singles.items[within - 1], &oldest))
            return sql_damaged(look->history, "a partition is out of its place", err);
        DQ_TRY(labels_read(look->history, look->arena,
                           SQL("SELECT label" RANGES_REACHING
                               " AND NOT overtaken ORDER BY reach DESC LIMIT ?4",
                               name, sql_int(oldest), sql_blob(look->place), limit),
                           &ranges, err));
    } else if (singles.count == 0) {
        DQ_TRY(sql_number(look->history,
                          SQL("SELECT 1 FROM partitions WHERE asset = ? AND place > ?", name,
                              sql_blob(PLACE_BEFORE_TIMES)),
                          &has_times, err));
    }
    look->out->is_astray = has_times;
    size_t total = singles.count + ranges.count;
    if (!(look->out->items = ARENA_NEW(look->arena, struct earlier_partition, total)))
        return dq_no_memory(err);
    for (size_t i = 0; i < total; i++)
        DQ_TRY(add_partition(
            look, i < singles.count ? singles.items[i] : ranges.items[i - singles.count], err));
    return DQ_OK;
}

static dq_status look_back_from(struct look_back *look, const char *label, size_t within,
                                struct dq_error *err)
{
    int64_t is_known = 0;
    struct time_span span = {0};
    DQ_TRY(sql_number(look->history,
                      SQL("SELECT 1 FROM assets WHERE name = ?", sql_text(look->asset.name)),
                      &is_known, err));
    if (is_known)
        DQ_TRY(asset_find(look->history, look->asset.name, &look->asset, err));
    bool has_span = label_span(label, &span);
    look->out->is_range = has_span && span_is_range(span);
    look->is_time = has_span && look->asset.timed;
    look->time = span.first;
    DQ_TRY(asset_place(look->arena, &look->asset, label, &look->place, err));
    return within > 0 ? list_earlier(look, within, err) : DQ_OK;
}

dq_status history_earlier(struct history *history, struct arena *arena, const char *asset,
                          const char *label, size_t within, struct earlier_list *out,
                          struct dq_error *err)
{
    struct look_back look = {history, arena, {.name = asset, .timed = true}, .out = out};
    *out = (struct earlier_list){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, look_back_from(&look, label, within, err), err);
}
