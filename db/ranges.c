/* A label A..B names a span of time, where a backfill lists its partitions. It is a partition by
 * itself, so what it and the partitions in it say is weighed by which ran last. */
#include "db/bookkeeping.h"

#include "model/triage/holes.h"
#include "model/triage/step.h"

static dq_status has_passed_around(struct history *history, struct arena *arena, const char *asset,
                                   const struct partition_state *partition, struct time_span span,
                                   bool *out, struct dq_error *err)
{
    struct place_range own;
    int64_t found = 0;
    DQ_TRY(places_of_times(arena, span.first, span.first, &own, err));
    DQ_TRY(sql_number(history,
                      SQL("SELECT 1" RANGES_REACHING " AND status <= ?4 AND NOT partial"
                          " AND (time, micros, run) > (?5, ?8, ?6) AND (?7 = 0 OR schema = ?7)",
                          sql_text(asset), sql_int(span.end), sql_blob(own.high),
                          sql_int(RUN_WARNED), sql_int(partition->time), sql_int(partition->run),
                          sql_int(partition->schema), sql_int(partition->micros)),
                      &found, err));
    *out = found;
    return DQ_OK;
}

/* A partition that failed since has an incident of its own. */
static dq_status is_judged_within(struct history *history, struct arena *arena,
                                  const struct asset_row *asset,
                                  const struct partition_state *range, struct time_span span,
                                  bool *out, struct dq_error *err)
{
    struct place_range places;
    DQ_TRY(places_of_times(arena, span.first, span.end, &places, err));
    struct query query = query_start(
        history, arena,
        SQL("SELECT label, status <= ?4 AND NOT partial AND (time, micros, run) > (?5, ?8, ?6)"
            " AND (?7 = 0 OR schema = ?7) FROM partitions JOIN states ON states.id = state"
            " WHERE asset = ?1 AND place BETWEEN ?2 AND ?3 AND reach IS NULL ORDER BY place",
            sql_text(asset->name), sql_blob(places.low), sql_blob(places.high), sql_int(RUN_FAILED),
            sql_int(range->time), sql_int(range->run), sql_int(range->schema),
            sql_int(range->micros)),
        err);
    bool all_newer = true;
    while (all_newer && query_next(&query)) {
        struct partition_state partition = {.label = query_name(&query)};
        all_newer = query_int(&query);
        query_add(&query, &partition, sizeof partition);
    }
    struct hole_search search = {.from = range->label, .to = range->label};
    search.ran = query_take(&query, sizeof *search.ran, &search.n_ran);
    DQ_TRY(query_end(&query));
    if (!all_newer || search.n_ran == 0)
        return DQ_OK;
    /* The rhythm may rest on these very partitions, so it can only ask for more of them. */
    search.step = label_step(range->label);
    search.schedule = asset_schedule(asset);
    if (search.step && step_is_finer(search.schedule.step, search.step))
        search.step = search.schedule.step;
    struct holes holes;
    DQ_TRY(holes_find(arena, &search, &holes, err));
    *out = holes.count == 0 && !holes.is_unjudged;
    return DQ_OK;
}

dq_status ranges_overtake(struct history *history, struct arena *arena,
                          const struct asset_row *asset, const struct partition_state *partition,
                          bool *out, struct dq_error *err)
{
    struct time_span span;
    *out = false;
    if (!asset->timed || !label_span(partition->label, &span))
        return DQ_OK;
    DQ_TRY(has_passed_around(history, arena, asset->name, partition, span, out, err));
    if (*out || !span_is_range(span) || (run_succeeded(partition->status) && !partition->partial))
        return DQ_OK;
    return is_judged_within(history, arena, asset, partition, span, out, err);
}

dq_status ranges_rescan(struct history *history, struct arena *arena, const struct asset_row *asset,
                        int64_t from, struct bytes high, struct dq_error *err)
{
    struct label_list ranges;
    DQ_TRY(
        labels_read(history, arena,
                    SQL("SELECT label" RANGES_REACHING " AND (status > ?4 OR partial)",
                        sql_text(asset->name), sql_int(from), sql_blob(high), sql_int(RUN_WARNED)),
                    &ranges, err));
    for (size_t i = 0; i < ranges.count; i++) {
        struct bytes place;
        DQ_TRY(asset_place(arena, asset, ranges.items[i], &place, err));
        DQ_TRY(rescan_partition(history, asset, place, err));
    }
    return DQ_OK;
}
