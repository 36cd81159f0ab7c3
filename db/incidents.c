#include "db/bookkeeping.h"

#include <stdlib.h>

#include "db/late.h"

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

static bool comes_before(const struct incident *late, const struct incident *other)
{
    int order = strcmp(late->asset, other->asset);
    if (order == 0)
        order = (late->waiver.id != 0) - (other->waiver.id != 0);
    return order ? order < 0 : late->kind <= other->kind;
}

/* Puts those of `late` among `list` whose waiver is from `lowest` to `highest`. */
static dq_status merge_late(struct arena *arena, struct incident_list late, int64_t lowest,
                            int64_t highest, struct incident_list *list, struct dq_error *err)
{
    if (late.count == 0)
        return DQ_OK;
    struct incident *all = ARENA_RAW(arena, struct incident, list->count + late.count);
    size_t count = 0, taken = 0;
    if (!all)
        return dq_no_memory(err);
    for (size_t i = 0; i < late.count; i++) {
        const struct incident *own = &late.items[i];
        if (own->waiver.id < lowest || own->waiver.id > highest)
            continue;
        while (taken < list->count && !comes_before(own, &list->items[taken]))
            all[count++] = list->items[taken++];
        size_t at = count++;
        for (; at > 0 && comes_before(own, &all[at - 1]); at--)
            all[at] = all[at - 1];
        all[at] = *own;
    }
    while (taken < list->count)
        all[count++] = list->items[taken++];
    *list = (struct incident_list){all, count};
    return DQ_OK;
}

static dq_status list_incidents(struct history *history, struct arena *arena,
                                const struct incident_filter *filter, struct incident_list *out,
                                struct dq_error *err)
{
    struct asset_row asset;
    struct incident_list late = {0};
    if (filter->asset)
        DQ_TRY(asset_find(history, filter->asset, &asset, err));
    struct sql sql =
        SQL(incidents_statement(filter), sql_text(filter->asset), sql_int(filter->rules_only),
            sql_int(filter->with_anomalies ? INCIDENT_ANOMALY : INCIDENT_LATE));
    DQ_TRY(read_incidents(history, arena, sql, out, err));
    if (!filter->rules_only)
        DQ_TRY(late_list(history, arena, filter->asset, &late, err));
    return merge_late(arena, late, 0, filter->with_waived ? INT64_MAX : 0, out, err);
}

dq_status history_incidents(struct history *history, struct arena *arena,
                            const struct incident_filter *filter, struct incident_list *out,
                            struct dq_error *err)
{
    *out = (struct incident_list){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, list_incidents(history, arena, filter, out, err), err);
}

dq_status incidents_of_waiver(struct history *history, struct arena *arena,
                              const struct waiver *waiver, struct incident_list *out,
                              struct dq_error *err)
{
    struct incident_list late;
    struct sql sql = SQL(INCIDENTS_WHERE("i.asset = ? AND i.waiver = ?"), sql_text(waiver->asset),
                         sql_int(waiver->id));
    DQ_TRY(read_incidents(history, arena, sql, out, err));
    DQ_TRY(late_list(history, arena, waiver->asset, &late, err));
    return merge_late(arena, late, waiver->id, waiver->id, out, err);
}

dq_status findings_list(struct history *history, struct arena *arena, const char *asset,
                        struct place_range range, struct incident_list *out, struct dq_error *err)
{
    struct sql sql = SQL(FINDINGS_WHERE("kind != ?4 ORDER BY place, kind, f.rule"), sql_text(asset),
                         sql_blob(range.low), sql_blob(range.high), sql_int(INCIDENT_MISSING));
    return read_incidents(history, arena, sql, out, err);
}

dq_status findings_of_series(struct history *history, struct arena *arena,
                             const struct incident *like, struct place_range range,
                             struct incident_list *out, struct dq_error *err)
{
    struct sql sql = SQL(FINDINGS_WHERE("series = ?4 AND waiver = ?5 ORDER BY place"),
                         sql_text(like->asset), sql_blob(range.low), sql_blob(range.high),
                         sql_hash(like->series), sql_int(like->waiver.id));
    return read_incidents(history, arena, sql, out, err);
}

static int compare_gaps(const void *a, const void *b)
{
    int64_t first = 0, second = 0;
    label_time(((const struct incident *)a)->first, &first);
    label_time(((const struct incident *)b)->first, &second);
    return (first > second) - (first < second);
}

_Static_assert(INCIDENT_MISSING == 5, "spelled out, as in the index all_gaps");

dq_status gaps_list(struct history *history, struct arena *arena, const struct asset_row *asset,
                    const struct label_range *range, struct incident_list *out,
                    struct dq_error *err)
{
    struct place_range places;
    struct incident_list all;
    DQ_TRY(asset_range(history, arena, asset, range, &places, err));
    /* A gap stands at the place of the partition after it, which may lie beyond the range. */
    struct sql sql = SQL(FINDINGS_WHERE("kind = 5"), sql_text(asset->name), sql_blob(places.low),
                         sql_blob(PLACE_HIGHEST));
    DQ_TRY(read_incidents(history, arena, sql, &all, err));
    struct schedule schedule = asset_schedule(asset);
    *out = (struct incident_list){.items = all.items};
    for (size_t i = 0; i < all.count; i++) {
        struct gap gap = gap_within(gap_of(&all.items[i]), range->first, range->last);
        DQ_TRY(gap_describe(arena, &schedule, gap, all.items[i].first, &all.items[i], err));
        if (all.items[i].partitions > 0)
            out->items[out->count++] = all.items[i];
    }
    qsort(out->items, out->count, sizeof *out->items, compare_gaps);
    return DQ_OK;
}

dq_status history_incident_partitions(struct history *history, struct arena *arena,
                                      const struct incident *incident, struct label_list *out,
                                      struct dq_error *err)
{
    struct asset_row asset;
    struct bytes first, last;
    *out = (struct label_list){0};
    DQ_TRY(asset_find(history, incident->asset, &asset, err));
    if (incident_is_absence(incident)) {
        struct schedule schedule = asset_schedule(&asset);
        out->items = gap_labels(arena, &schedule, incident, 0, GAP_LISTED_LIMIT, &out->count);
        return out->items ? DQ_OK : dq_no_memory(err);
    }
    DQ_TRY(asset_place(arena, &asset, incident->first, &first, err));
    DQ_TRY(asset_place(arena, &asset, incident->last, &last, err));
    return labels_read(history, arena,
                       SQL("SELECT first_label FROM findings WHERE asset = ? AND series = ?"
                           " AND place BETWEEN ? AND ? AND waiver = ? ORDER BY place",
                           sql_text(asset.name), sql_hash(incident->series), sql_blob(first),
                           sql_blob(last), sql_int(incident->waiver.id)),
                       out, err);
}

static dq_status partitions_with(struct history *history, struct arena *arena, const char *asset,
                                 enum incident_kind mildest, bool with_waived,
                                 struct label_list *out, struct dq_error *err)
{
    struct asset_row known;
    *out = (struct label_list){0};
    DQ_TRY(asset_find(history, asset, &known, err));
    return labels_read(history, arena,
                       SQL("SELECT first_label FROM findings WHERE asset = ? AND kind <= ?"
                           " AND (? OR waiver = 0) GROUP BY place ORDER BY place",
                           sql_text(asset), sql_int(mildest), sql_int(with_waived)),
                       out, err);
}

dq_status history_failing_partitions(struct history *history, struct arena *arena,
                                     const char *asset, struct label_list *out,
                                     struct dq_error *err)
{
    return partitions_with(history, arena, asset, INCIDENT_ROWS_LOST, true, out, err);
}

dq_status history_troubled_partitions(struct history *history, struct arena *arena,
                                      const char *asset, struct label_list *out,
                                      struct dq_error *err)
{
    DQ_TRY(partitions_with(history, arena, asset, INCIDENT_ERROR, false, out, err));
    if (out->count > 0)
        return DQ_OK;
    return partitions_with(history, arena, asset, INCIDENT_ROWS_LOST, false, out, err);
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
