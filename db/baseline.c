/* Choosing the earlier runs that a run is held against: docs/anomalies.md. The work is bounded by
 * BASELINE_LIMIT, however long the history is. */
#include "db/measures.h"

#include "db/bookkeeping.h"
#include "model/base/calendar.h"
#include "model/triage/observe.h"
#include "model/watch/judge.h"
#include "model/watch/thin.h"

enum { MOST_COLUMNS_LOADED = 200000 };

/* An earlier run's measures, which are NULL if it has none. */
struct known_run {
    int64_t id;
    struct arena arena;
    struct measures *measures;
    struct column_step *steps;
};

/* What the last run of this transaction was held against. The next has nearly the same. */
struct known_past {
    struct known_run runs[BASELINE_LIMIT];
    size_t count;
};

struct choice {
    struct history *history;
    struct run *run;
    struct dq_error *err;
    struct arena arena;
    struct asset_row asset;
    struct baseline baseline; /* newest first, until it is complete */
    int64_t runs[BASELINE_LIMIT];
    struct known_past past; /* of this run */
};

/* Each partition's newest measures, unless it is thin, a range, or part of a backfill. */
#define MEASURED_PARTITIONS                                                                        \
    "SELECT label, measured FROM partitions INDEXED BY baselines JOIN states ON id = state"        \
    " WHERE asset = ?1 AND place >= ?2 AND place < ?3 AND baseline_rows IS NOT NULL"               \
    " AND usual_rows = 0 AND NOT coalesce(is_shared, 0) AND measured IS NOT NULL"

static dq_status add_partitions(struct choice *choice, struct sql sql, bool are_recent)
{
    struct baseline *baseline = &choice->baseline;
    struct query query = query_start(choice->history, &choice->arena, sql, choice->err);
    while (baseline->count < BASELINE_LIMIT && query_next(&query)) {
        struct observation *earlier = &baseline->earlier[baseline->count];
        *earlier = observe_label(query_text(&query), NULL);
        earlier->is_recent = are_recent;
        choice->runs[baseline->count++] = query_int(&query);
    }
    return query_end(&query);
}

static dq_status add_first_of(struct choice *choice, struct place_range places)
{
    return add_partitions(choice,
                          SQL(MEASURED_PARTITIONS " ORDER BY place LIMIT 1",
                              sql_text(choice->asset.name), sql_blob(places.low),
                              sql_blob(places.high)),
                          false);
}

static bool has_several_a_day(const struct baseline *baseline)
{
    size_t close = 0;
    for (size_t i = 0; i < baseline->count; i++)
        close +=
            (i > 0 ? baseline->earlier[i - 1] : baseline->now).at - baseline->earlier[i].at < 0.8;
    return close * 3 > baseline->count;
}

static int64_t hour_of(const struct observation *observation)
{
    return floor_divide(observation->origin, SECONDS_PER_HOUR);
}

/* The latest partitions show a step as it begins, and those of the same hour what is usual. */
static dq_status add_same_hours(struct choice *choice)
{
    struct baseline *baseline = &choice->baseline;
    int64_t now = baseline->now.origin;
    baseline->count = DQ_MIN(baseline->count, (size_t)BASELINE_LIMIT - BASELINE_DAYS);
    int64_t oldest = baseline->earlier[baseline->count - 1].origin;
    for (int64_t time = now; time >= now - BASELINE_DAYS * SECONDS_PER_DAY;
         time -= SECONDS_PER_DAY) {
        struct place_range hour;
        int64_t start = floor_divide(time, SECONDS_PER_HOUR) * SECONDS_PER_HOUR;
        size_t before = baseline->count;
        if (time >= oldest)
            continue;
        DQ_TRY(places_of_times(&choice->arena, time, DQ_MIN(start + SECONDS_PER_HOUR, oldest) - 1,
                               &hour, choice->err));
        DQ_TRY(add_first_of(choice, hour));
        if (baseline->count > before)
            continue;
        DQ_TRY(places_of_times(&choice->arena, start, time - 1, &hour, choice->err));
        DQ_TRY(add_first_of(choice, hour));
    }
    for (size_t i = 0; i < baseline->count; i++)
        baseline->earlier[i].is_peer =
            (hour_of(&baseline->earlier[i]) - hour_of(&baseline->now)) % 24 == 0;
    return DQ_OK;
}

/* "2026-12-01|eu" is held against the days of "eu" alone. */
static dq_status keep_own_kind(struct choice *choice, struct label_date date)
{
    struct baseline *baseline = &choice->baseline;
    size_t all = baseline->count;
    baseline->count = 0;
    for (size_t i = 0; i < all; i++) {
        const char *own =
            label_redate(&choice->arena, choice->run->partition, date, baseline->earlier[i].origin);
        if (!own)
            return dq_no_memory(choice->err);
        if (!text_equal(own, baseline->earlier[i].label))
            continue;
        choice->runs[baseline->count] = choice->runs[i];
        baseline->earlier[baseline->count++] = baseline->earlier[i];
    }
    int64_t time = baseline->count ? baseline->earlier[baseline->count - 1].origin : date.seconds;
    for (size_t days = 0; all == BASELINE_LIMIT && baseline->count < all && days < BASELINE_LIMIT;
         days++) {
        struct bytes place;
        const char *label =
            label_redate(&choice->arena, choice->run->partition, date, time -= SECONDS_PER_DAY);
        if (!label)
            return dq_no_memory(choice->err);
        DQ_TRY(asset_place(&choice->arena, &choice->asset, label, &place, choice->err));
        /* A place ends in a NUL that its size leaves out: with it, it is the very next. */
        DQ_TRY(add_first_of(choice, (struct place_range){place, {place.data, place.size + 1}}));
    }
    return DQ_OK;
}

static dq_status choose_partitions(struct choice *choice)
{
    struct baseline *baseline = &choice->baseline;
    const char *label = choice->run->partition;
    struct bytes place;
    struct label_date date;
    DQ_TRY(asset_place(&choice->arena, &choice->asset, label, &place, choice->err));
    DQ_TRY(
        add_partitions(choice,
                       SQL(MEASURED_PARTITIONS " ORDER BY place DESC", sql_text(choice->asset.name),
                           sql_blob((struct bytes){place.data, 1}), sql_blob(place)),
                       true));
    if (place.data[0] == PLACE_TIMED)
        return has_several_a_day(baseline) ? add_same_hours(choice) : DQ_OK;
    if (!label_time(label, &date.seconds) && label_find_date(label, &date))
        return keep_own_kind(choice, date);
    baseline->now = (struct observation){.label = label, .measures = choice->run->measures};
    for (size_t i = 0; i < baseline->count; i++)
        baseline->earlier[i] = (struct observation){.label = baseline->earlier[i].label,
                                                    .at = -1 - (double)i,
                                                    .is_recent = true,
                                                    .is_peer = true};
    return DQ_OK;
}

static int weekday_at(int64_t time)
{
    return iso_weekday(floor_divide(time, SECONDS_PER_DAY));
}

/* An asset without partitions is held against its earlier runs. Its thin ones are passed over, back
 * to one that a waiver has accepted, where its past ends. */
static dq_status choose_runs(struct choice *choice)
{
    enum { MOST_PASSED_OVER = 2000 };
    struct baseline *baseline = &choice->baseline;
    struct query query = query_start(
        choice->history, &choice->arena,
        SQL("SELECT id, time, source_hash, instr(anomalies, '\"measure\":\"thin\"'), time <="
            " (SELECT max(time) FROM waivers WHERE asset = ?1 AND revoked_time IS NULL)"
            " FROM runs WHERE asset = ?1 AND label IS NULL AND failed_rows IS NOT NULL"
            " AND (time, micros) <= (?2, ?4)" NEWEST_FIRST " LIMIT ?3",
            sql_text(choice->asset.name), sql_int(choice->run->time), sql_int(MOST_PASSED_OVER),
            sql_int(choice->run->micros)),
        choice->err);
    const char *later_hash = choice->run->source.hash;
    baseline->now.weekday = weekday_at(choice->run->time);
    while (baseline->count < BASELINE_LIMIT && query_next(&query)) {
        int64_t run = query_int(&query), time = query_time(&query);
        const char *hash = query_text(&query);
        bool is_superseded = hash && text_equal(hash, later_hash), is_thin = query_int(&query);
        later_hash = hash;
        if (is_thin && query_int(&query))
            break;
        if (is_thin || is_superseded)
            continue;
        baseline->earlier[baseline->count] =
            (struct observation){.at = -1 - (double)baseline->count,
                                 .weekday = weekday_at(time),
                                 .is_recent = true,
                                 .is_peer = true};
        choice->runs[baseline->count++] = run;
    }
    return query_end(&query);
}

static void forget_past(void *known)
{
    struct known_past *past = known;
    for (; past->count > 0; past->count--)
        arena_free(&past->runs[past->count - 1].arena);
}

/* Adds it to the run's past, from the last run's if it is there. */
static dq_status know_run(struct choice *choice, int64_t id, struct known_run **out)
{
    struct known_past *last = choice->history->known.past;
    struct known_run *run = *out = &choice->past.runs[choice->past.count++];
    for (size_t i = 0; i < last->count; i++) {
        if (last->runs[i].id == id) {
            *run = last->runs[i];
            last->runs[i] = (struct known_run){0};
            return DQ_OK;
        }
    }
    DQ_TRY(stored_measures_read(choice->history, &run->arena, id, &run->measures, choice->err));
    if (run->measures &&
        !(run->steps = ARENA_NEW(&run->arena, struct column_step, run->measures->n_columns)))
        return dq_no_memory(choice->err);
    run->id = id;
    return DQ_OK;
}

/* Leaves the baseline oldest first. A very wide table has a shorter past. */
static dq_status load_measures(struct choice *choice)
{
    struct baseline *baseline = &choice->baseline;
    const struct measures *later = baseline->now.measures;
    size_t most =
        DQ_MAX(MOST_COLUMNS_LOADED / DQ_MAX(later->n_columns, 1), (size_t)BASELINE_LIMIT / 4);
    size_t count = 0;
    for (size_t i = 0; i < baseline->count && count < most; i++) {
        struct known_run *known = NULL;
        DQ_TRY(know_run(choice, choice->runs[i], &known));
        const struct measures *measures = known->measures;
        /* A frame has no hash to show that it was only validated again. */
        if (!measures ||
            (!choice->run->partition && measures->digest && measures->digest == later->digest))
            continue;
        baseline->earlier[count] = baseline->earlier[i];
        baseline->earlier[count].run = known->id;
        baseline->earlier[count].steps = known->steps;
        baseline->earlier[count++].measures = later = measures;
    }
    baseline->count = count;
    for (size_t i = 0; i < count / 2; i++) {
        struct observation newer = baseline->earlier[i];
        baseline->earlier[i] = baseline->earlier[count - 1 - i];
        baseline->earlier[count - 1 - i] = newer;
    }
    return DQ_OK;
}

static dq_status find_thinness(struct choice *choice)
{
    struct baseline *baseline = &choice->baseline;
    const struct run *run = choice->run;
    int64_t rows[THIN_WINDOW];
    struct thin_window window = {rows, DQ_MIN(baseline->count, (size_t)THIN_WINDOW), 1};
    if (run->partition)
        return sizing_of_new_run(choice->history, &choice->asset, run->partition, run->rows,
                                 &baseline->thin_against, choice->err);
    for (size_t i = 0; i < window.count; i++)
        rows[i] = baseline->earlier[baseline->count - 1 - i].measures->rows;
    baseline->thin_against = thin_usual_rows(run->rows, window);
    return DQ_OK;
}

static dq_status judge(struct choice *choice)
{
    struct run *run = choice->run;
    json_t *anomalies = NULL;
    choice->baseline.run = run;
    choice->baseline.now = observe_label(run->partition, run->measures);
    DQ_TRY(asset_admit(choice->history, run->asset, &choice->asset, choice->err));
    DQ_TRY(run->partition ? choose_partitions(choice) : choose_runs(choice));
    DQ_TRY(load_measures(choice));
    DQ_TRY(find_thinness(choice));
    DQ_TRY(
        anomalies_find(&choice->arena, &choice->baseline, run->measures, &anomalies, choice->err));
    run->anomalies = arena_keep(&run->arena, json_incref(anomalies));
    return run->anomalies ? DQ_OK : dq_no_memory(choice->err);
}

dq_status baseline_judge(struct history *history, struct run *run, struct dq_error *err)
{
    struct time_span span;
    if (!run->measures || !run_finished(run->status) || run->backfill.count > 0 ||
        (label_span(run->partition, &span) && span_is_range(span)))
        return DQ_OK;
    if (!history->known.past) {
        struct known_past *past = ARENA_NEW(&history->known.arena, struct known_past, 1);
        if (!past || !arena_adopt(&history->known.arena, past, forget_past))
            return dq_no_memory(err);
        history->known.past = past;
    }
    struct choice choice = {.history = history, .run = run, .err = err};
    dq_status status = judge(&choice);
    forget_past(history->known.past);
    *history->known.past = choice.past;
    arena_free(&choice.arena);
    return status;
}
