#include "db/bookkeeping.h"

#include "db/sums.h"
#include "model/base/hash_index.h"

/* What it adds to its incident's sum. A backfill's rows are added once, when that is read. */
static int64_t summed_rows(const struct incident *incident)
{
    return incident->is_shared ? DQ_MIN(incident->failed, 0) : incident->failed;
}

static dq_status save_finding(struct history *history, const char *asset, struct bytes place,
                              const struct finding *finding, struct dq_error *err)
{
    const struct incident *incident = &finding->incident;
    return sql_run(
        history,
        SQL("REPLACE INTO findings"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            sql_text(asset), sql_hash(incident->series), sql_blob(place), sql_int(finding->starts),
            sql_hash(finding->fingerprint), sql_int(incident->waiver.id), sql_int(incident->kind),
            sql_text(incident->rule), sql_text(incident->first), sql_text(incident->last),
            sql_int(incident->partitions), sql_count(summed_rows(incident)),
            sql_json(incident->cause), sql_id(incident->run), sql_text(incident->expects),
            sql_text(incident->detail), sql_int(incident->rows), sql_int(incident->usual_rows),
            sql_int(incident->step),
            sql_count(incident->is_shared ? DQ_MAX(incident->failed, 0) : COUNT_UNKNOWN),
            sql_json(incident->anomaly)),
        err);
}

dq_status findings_replace(struct history *history, const char *asset, struct bytes place,
                           const struct findings *findings, struct buffer *series,
                           struct dq_error *err)
{
    struct query query = query_start(history, NULL,
                                     SQL("DELETE FROM findings INDEXED BY findings_by_place"
                                         " WHERE asset = ? AND place = ? RETURNING series",
                                         sql_text(asset), sql_blob(place)),
                                     err);
    while (query_next(&query))
        buffer_append(series, &(uint64_t){query_hash(&query)}, sizeof(uint64_t));
    DQ_TRY(query_end(&query));
    for (size_t i = 0; i < findings->count; i++) {
        buffer_append(series, &findings->items[i].incident.series, sizeof(uint64_t));
        DQ_TRY(save_finding(history, asset, place, &findings->items[i], err));
    }
    return DQ_OK;
}

/* A finding as its incident counts it. */
struct share {
    uint64_t series;
    bool starts;
    struct sum sum;
};

struct share_list {
    struct share *items;
    size_t count;
    struct hash_index by_series;
};

static dq_status load_shares(struct history *history, struct arena *arena, const char *asset,
                             struct bytes place, struct share_list *out, struct dq_error *err)
{
    struct query query = query_start(history, arena,
                                     SQL("SELECT series, starts, " FINDING_AS_SUM
                                         " FROM findings INDEXED BY findings_by_place"
                                         " WHERE asset = ? AND place = ?",
                                         sql_text(asset), sql_blob(place)),
                                     err);
    while (query_next(&query)) {
        struct share share = {.series = query_hash(&query)};
        share.starts = query_int(&query);
        share.sum = sum_read(&query);
        query_add(&query, &share, sizeof share);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

static dq_status make_shares(struct arena *arena, struct bytes place,
                             const struct findings *findings, struct share_list *out,
                             struct dq_error *err)
{
    *out = (struct share_list){.items = ARENA_NEW(arena, struct share, findings->count),
                               .count = findings->count};
    for (size_t i = 0; out->items && i < out->count; i++) {
        const struct incident *incident = &findings->items[i].incident;
        struct sum sum = {.waiver = incident->waiver.id,
                          .kind = incident->kind,
                          .first = place,
                          .last = place,
                          .partitions = incident->partitions,
                          .failed = summed_rows(incident),
                          .weight = NO_CAUSE};
        if (incident->cause) {
            struct buffer text = {0};
            dq_json_write(&text, incident->cause, DQ_JSON_COMPACT);
            sum.weight = DQ_MAX(sum.failed, 0);
            if (!(sum.cause = arena_take_text(arena, &text)))
                return dq_no_memory(err);
        }
        out->items[i] = (struct share){incident->series, findings->items[i].starts, sum};
    }
    return out->items ? DQ_OK : dq_no_memory(err);
}

static bool index_shares(struct arena *arena, struct share_list *list)
{
    if (!hash_index_init(&list->by_series, arena, list->count))
        return false;
    for (size_t i = list->count; i-- > 0;)
        hash_index_add(&list->by_series, list->items[i].series, i);
    return true;
}

/* Whether `list` adds the same to the series of `share`. */
static bool has_share(const struct share_list *list, const struct share *share)
{
    hash_index_foreach (i, &list->by_series, share->series) {
        if (list->items[i].series == share->series)
            return sums_equal(&list->items[i].sum, &share->sum);
    }
    return false;
}

dq_status findings_update(struct history *history, struct arena *arena, const char *asset,
                          struct bytes place, const struct findings *findings,
                          struct buffer *series, struct dq_error *err)
{
    struct share_list before, after;
    DQ_TRY(load_shares(history, arena, asset, place, &before, err));
    DQ_TRY(make_shares(arena, place, findings, &after, err));
    if (!index_shares(arena, &before) || !index_shares(arena, &after))
        return dq_no_memory(err);
    for (size_t i = 0; i < before.count; i++) {
        const struct share *share = &before.items[i];
        if (share->starts)
            buffer_append(series, &share->series, sizeof share->series);
        if (has_share(&after, share))
            continue;
        DQ_TRY(sql_run(history,
                       SQL("DELETE FROM findings WHERE asset = ? AND series = ? AND place = ?",
                           sql_text(asset), sql_hash(share->series), sql_blob(place)),
                       err));
        DQ_TRY(ledger_subtract(&(struct ledger){history, arena, asset, share->series, err},
                               &share->sum));
    }
    for (size_t i = 0; i < after.count; i++) {
        const struct share *share = &after.items[i];
        const struct ledger ledger = {history, arena, asset, share->series, err};
        if (!has_share(&before, share))
            DQ_TRY(ledger_add(&ledger, &share->sum, share->starts));
        else if (share->starts)
            DQ_TRY(ledger_split(&ledger, place));
        DQ_TRY(save_finding(history, asset, place, &findings->items[i], err));
    }
    return DQ_OK;
}

/* In these, ?1 is the asset, ?2 the series, and ?3 and ?4 are the ends of the changed range. */
#define STARTS                                                                                     \
    " FROM findings AS start INDEXED BY findings_that_start"                                       \
    " WHERE start.starts AND start.asset = ?1 AND start.series = ?2"
#define HEAD_BEFORE "coalesce((SELECT max(start.place)" STARTS " AND start.place < ?3), ?3)"
#define HEAD_AFTER "coalesce((SELECT min(start.place)" STARTS " AND start.place > ?4), x'ff')"
#define REACHED                                                                                    \
    " FROM incidents WHERE asset = ?1 AND series = ?2 AND head >= " HEAD_BEFORE                    \
    " AND head < " HEAD_AFTER

dq_status incidents_add_up(struct history *history, const char *asset, uint64_t series,
                           struct place_range changed, struct dq_error *err)
{
    struct sql sql = SQL("DELETE" REACHED " RETURNING series, head, waiver", sql_text(asset),
                         sql_hash(series), sql_blob(changed.low), sql_blob(changed.high));
    DQ_TRY(identities_note_all(history, sql, err));
    sql.text =
        "INSERT INTO incidents SELECT asset, series,"
        " (SELECT max(start.place)" STARTS " AND start.place <= findings.place),"
        " waiver, kind, place, place, partitions, failed, cause, " FINDING_WEIGHT " FROM findings"
        " WHERE asset = ?1 AND series = ?2 AND place >= " HEAD_BEFORE " AND place < " HEAD_AFTER
        " ORDER BY place"
        " ON CONFLICT DO UPDATE SET last_place = excluded.last_place,"
        " partitions = partitions + excluded.partitions, failed = failed + excluded.failed,"
        " cause = iif(excluded.cause_weight > cause_weight, excluded.cause, cause),"
        " cause_weight = max(cause_weight, excluded.cause_weight)";
    DQ_TRY(sql_run(history, sql, err));
    sql.text = "SELECT series, head, waiver" REACHED;
    return identities_note_all(history, sql, err);
}

static json_t *streak_to_json(const struct streak *streak)
{
    return json_pack("[i I b o o I I I I]", (int)streak->kind, (json_int_t)streak->series,
                     streak->unbroken, dq_json_from_text(streak->rule),
                     dq_json_from_text(streak->expects), (json_int_t)streak->definition,
                     (json_int_t)streak->schema, (json_int_t)streak->since,
                     (json_int_t)streak->until);
}

const char *streaks_pack(struct arena *arena, const struct streak_list *streaks)
{
    json_t *all = arena_keep(arena, json_array());
    if (!all)
        return NULL;
    for (size_t i = 0; i < streaks->count; i++) {
        if (json_array_append_new(all, streak_to_json(&streaks->items[i])) != 0)
            return NULL;
    }
    struct buffer text = {0};
    dq_json_write(&text, all, DQ_JSON_COMPACT);
    return arena_take_text(arena, &text);
}

static bool streak_from_json(json_t *json, struct streak *out)
{
    int kind = 0, unbroken = 0;
    json_t *rule = NULL, *expects = NULL;
    json_int_t series = 0, definition = 0, schema = 0, since = 0, until = 0;
    if (json_unpack(json, "[i I b o o I I I I]", &kind, &series, &unbroken, &rule, &expects,
                    &definition, &schema, &since, &until) != 0)
        return false;
    *out = (struct streak){.kind = kind,
                           .series = (uint64_t)series,
                           .unbroken = unbroken,
                           .rule = dq_json_text(rule),
                           .expects = dq_json_text(expects),
                           .definition = (uint64_t)definition,
                           .schema = schema,
                           .since = since,
                           .until = until};
    return true;
}

dq_status streaks_unpack(const struct history *history, struct arena *arena, const char *text,
                         struct streak_list *out, struct dq_error *err)
{
    json_t *all = NULL;
    DQ_TRY(sql_parse_json(history, arena, bytes_of(text), &all, err));
    out->count = json_array_size(all);
    out->items = ARENA_NEW(arena, struct streak, out->count);
    if (!out->items)
        return dq_no_memory(err);
    for (size_t i = 0; i < out->count; i++) {
        if (!streak_from_json(json_array_get(all, i), &out->items[i]))
            return sql_damaged(history, "`dqview prune --rebuild` mends its incidents", err);
    }
    return DQ_OK;
}
