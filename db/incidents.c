#include "db/bookkeeping.h"

#include <stdlib.h>

/* `sums` has the counts and the cause; `first` and `last` are findings. `shared` is the rows
 * that backfills counted, or NULL. */
#define INCIDENT_SELECT(identity, sums, shared, first, last)                                       \
    "SELECT " identity ", " sums ".asset, " sums ".series, " sums ".kind, " sums                   \
    ".partitions, " sums ".failed, " shared ", " sums ".cause, " first ".first_label, " last       \
    ".last_label, " last ".rule, " last ".run, " last ".expects, " last ".detail, " last           \
    ".rows, " last ".usual_rows, " last ".step, " last ".anomaly, " WAIVER_COLUMNS

#define FINDINGS_WHERE(condition)                                                                  \
    INCIDENT_SELECT("0, 0, 0", "f", "f.shared", "f", "f")                                          \
    " FROM findings AS f INDEXED BY findings_by_place LEFT JOIN waivers ON waivers.id = waiver"    \
    " WHERE f.asset = ?1 AND place BETWEEN ?2 AND ?3 AND " condition

/* Each backfill counts once, however many of the incident's partitions it covers. The rows of a
 * thin incident are those of its last partition. */
_Static_assert(INCIDENT_THIN == 4, "SHARED_ROWS spells it out");
#define SHARED_ROWS                                                                                \
    "iif(i.kind = 4, last.shared, (SELECT sum(shared) FROM (SELECT DISTINCT run, shared"           \
    " FROM findings AS s INDEXED BY shared_findings WHERE s.shared IS NOT NULL"                    \
    " AND (s.asset, s.series, s.waiver) = (i.asset, i.series, i.waiver)"                           \
    " AND s.place BETWEEN i.first_place AND i.last_place)))"

#define INCIDENTS_WHERE(condition)                                                                 \
    INCIDENT_SELECT("n.id, n.origin, n.opened", "i", SHARED_ROWS, "first", "last")                 \
    INCIDENTS_WITH_ENDS                                                                            \
    " LEFT JOIN identities AS n"                                                                   \
    " ON (n.asset, n.series, n.head, n.waiver) = (i.asset, i.series, i.head, i.waiver)"            \
    " LEFT JOIN waivers ON waivers.id = i.waiver WHERE " condition                                 \
    " ORDER BY i.asset, i.waiver != 0, i.kind, last_place DESC, first.first_label DESC, last.rule"

void waiver_read(struct query *query, struct waiver *waiver)
{
    waiver->id = query_int(query);
    waiver->first = query_text(query);
    waiver->last = query_text(query);
    waiver->rule = query_text(query);
    waiver->reason = query_text(query);
    waiver->who = query_text(query);
    waiver->time = query_time(query);
}

static dq_status read_incidents(struct history *history, struct arena *arena, struct sql sql,
                                struct incident_list *out, struct dq_error *err)
{
    struct query query = query_start(history, arena, sql, err);
    while (query_next(&query)) {
        struct incident incident = {.id = query_hash(&query)};
        incident.origin = query_hash(&query);
        incident.opened = query_time(&query);
        incident.asset = query_name(&query);
        incident.series = query_hash(&query);
        incident.kind = query_enum(&query, INCIDENT_ANOMALY);
        incident.partitions = query_within(&query, 1, INT64_C(1) << 40);
        incident.failed = query_count(&query);
        int64_t shared = query_count(&query);
        incident.is_shared = shared != COUNT_UNKNOWN;
        if (incident.is_shared && incident.failed != COUNT_UNKNOWN)
            incident.failed += DQ_MIN(shared, INT64_MAX - incident.failed);
        incident.cause = query_json(&query);
        incident.first = query_text(&query);
        incident.last = query_text(&query);
        incident.rule = query_text(&query);
        incident.run = query_int(&query);
        incident.expects = query_text(&query);
        incident.detail = query_text(&query);
        incident.rows = query_int(&query);
        incident.usual_rows = query_int(&query);
        incident.step = query_step(&query);
        incident.anomaly = query_json(&query);
        waiver_read(&query, &incident.waiver);
        incident.waiver.asset = incident.asset;
        query_add(&query, &incident, sizeof incident);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

static const char *incidents_statement(const struct incident_filter *filter)
{
#define KINDS "i.kind <= ?3 AND (NOT ?2 OR last.rule IS NOT NULL)"
    if (filter->with_waived)
        return filter->asset ? INCIDENTS_WHERE("i.asset = ?1 AND " KINDS) : INCIDENTS_WHERE(KINDS);
    return filter->asset ? INCIDENTS_WHERE("i.waiver = 0 AND i.asset = ?1 AND " KINDS)
                         : INCIDENTS_WHERE("i.waiver = 0 AND i.asset >= '' AND " KINDS);
}

dq_status history_incidents(struct history *history, struct arena *arena,
                            const struct incident_filter *filter, struct incident_list *out,
                            struct dq_error *err)
{
    struct asset_row asset;
    *out = (struct incident_list){0};
    if (filter->asset)
        DQ_TRY(asset_find(history, filter->asset, &asset, err));
    struct sql sql =
        SQL(incidents_statement(filter), sql_text(filter->asset), sql_int(filter->rules_only),
            sql_int(filter->with_anomalies ? INCIDENT_ANOMALY : INCIDENT_LATE));
    return read_incidents(history, arena, sql, out, err);
}

dq_status incidents_of_waiver(struct history *history, struct arena *arena,
                              const struct waiver *waiver, struct incident_list *out,
                              struct dq_error *err)
{
    struct sql sql = SQL(INCIDENTS_WHERE("i.asset = ? AND i.waiver = ?"), sql_text(waiver->asset),
                         sql_int(waiver->id));
    return read_incidents(history, arena, sql, out, err);
}

dq_status findings_list(struct history *history, struct arena *arena, const char *asset,
                        struct place_range range, struct incident_list *out, struct dq_error *err)
{
    struct sql sql = SQL(FINDINGS_WHERE("kind != ?4 ORDER BY place, kind, f.rule"), sql_text(asset),
                         sql_blob(range.low), sql_blob(range.high), sql_int(INCIDENT_MISSING));
    return read_incidents(history, arena, sql, out, err);
}

static int compare_gaps(const void *a, const void *b)
{
    int64_t first = 0, second = 0;
    label_time(((const struct incident *)a)->first, &first);
    label_time(((const struct incident *)b)->first, &second);
    return (first > second) - (first < second);
}

dq_status gaps_list(struct history *history, struct arena *arena, const struct asset_row *asset,
                    const struct label_range *range, struct incident_list *out,
                    struct dq_error *err)
{
    struct place_range places;
    struct incident_list all;
    DQ_TRY(asset_range(history, arena, asset, range, &places, err));
    /* A gap stands at the place of the partition after it, which may lie beyond the range. */
    struct sql sql = SQL(FINDINGS_WHERE("kind = ?4"), sql_text(asset->name), sql_blob(places.low),
                         sql_blob(PLACE_HIGHEST), sql_int(INCIDENT_MISSING));
    DQ_TRY(read_incidents(history, arena, sql, &all, err));
    struct time_span from = {.first = INT64_MIN}, to = {.end = range->last ? INT64_MIN : INT64_MAX};
    label_span(range->first, &from);
    label_span(range->last, &to);
    *out = (struct incident_list){.items = all.items};
    for (size_t i = 0; i < all.count; i++) {
        struct gap gap = gap_cut(gap_of(&all.items[i]), from.first, to.end);
        if (gap.step == 0)
            continue;
        DQ_TRY(gap_describe(arena, gap, all.items[i].first, &all.items[i], err));
        out->items[out->count++] = all.items[i];
    }
    qsort(out->items, out->count, sizeof *out->items, compare_gaps);
    return DQ_OK;
}

static dq_status list_gap(struct arena *arena, const struct incident *gap, struct label_list *out,
                          struct dq_error *err)
{
    out->count = (size_t)DQ_MIN(gap->partitions, GAP_LISTED_LIMIT);
    out->items = ARENA_NEW(arena, const char *, out->count);
    for (size_t i = 0; out->items && i < out->count; i++) {
        out->items[i] = gap_label(arena, gap, (int64_t)i);
        if (!out->items[i])
            return dq_no_memory(err);
    }
    return out->items ? DQ_OK : dq_no_memory(err);
}

dq_status history_incident_partitions(struct history *history, struct arena *arena,
                                      const struct incident *incident, struct label_list *out,
                                      struct dq_error *err)
{
    struct asset_row asset;
    struct bytes first, last;
    *out = (struct label_list){0};
    DQ_TRY(asset_find(history, incident->asset, &asset, err));
    if (incident->kind == INCIDENT_MISSING)
        return list_gap(arena, incident, out, err);
    DQ_TRY(asset_place(arena, &asset, incident->first, &first, err));
    DQ_TRY(asset_place(arena, &asset, incident->last, &last, err));
    return labels_read(history, arena,
                       SQL("SELECT first_label FROM findings WHERE asset = ? AND series = ?"
                           " AND place BETWEEN ? AND ? AND waiver = ? ORDER BY place",
                           sql_text(asset.name), sql_hash(incident->series), sql_blob(first),
                           sql_blob(last), sql_int(incident->waiver.id)),
                       out, err);
}

dq_status history_failing_partitions(struct history *history, struct arena *arena,
                                     const char *asset, struct label_list *out,
                                     struct dq_error *err)
{
    struct asset_row known;
    *out = (struct label_list){0};
    DQ_TRY(asset_find(history, asset, &known, err));
    return labels_read(history, arena,
                       SQL("SELECT first_label FROM findings WHERE asset = ? AND kind <= ?"
                           " GROUP BY place ORDER BY place",
                           sql_text(asset), sql_int(INCIDENT_ROWS_LOST)),
                       out, err);
}

dq_status history_partition_mark(struct history *history, const char *asset, const char *partition,
                                 enum mark *out, struct dq_error *err)
{
    struct buffer as_time = {0}, as_name = {0};
    label_place(&as_time, partition, true);
    label_place(&as_name, partition, false);
    struct query query = query_start(
        history, NULL,
        SQL("SELECT mark FROM partitions WHERE asset = ? AND place IN (?, ?)", sql_text(asset),
            sql_blob(buffer_bytes(&as_time)), sql_blob(buffer_bytes(&as_name))),
        err);
    *out = query_next(&query) ? (enum mark)query_enum(&query, MARK_FAILED) : MARK_MISSING;
    dq_status status = query_end(&query);
    if (as_time.failed || as_name.failed)
        status = dq_no_memory(err);
    buffer_free(&as_time);
    buffer_free(&as_name);
    return status;
}
