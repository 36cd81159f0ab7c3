#include "db/sums.h"

#include "db/bookkeeping.h"

/* In every statement, ?1 is the asset and ?2 the series. */
#define LEDGER_SQL(ledger, text, ...)                                                              \
    SQL(text, sql_text((ledger)->asset), sql_hash((ledger)->series), __VA_ARGS__)
#define IN_SERIES " WHERE asset = ?1 AND series = ?2"
#define SELECT_SUMS                                                                                \
    "SELECT waiver, kind, first_place, last_place, partitions, failed, cause_weight, cause"        \
    " FROM incidents" IN_SERIES " AND head = ?3"

/* The findings of the waiver ?3 from the place ?4 to ?5. */
#define SPAN " FROM findings" IN_SERIES " AND waiver = ?3 AND place BETWEEN ?4 AND ?5"
#define SPAN_SQL(ledger, text, sum)                                                                \
    LEDGER_SQL(ledger, text, sql_int((sum)->waiver), sql_blob((sum)->first), sql_blob((sum)->last))

static struct query ask(const struct ledger *ledger, struct sql sql)
{
    return query_start(ledger->history, ledger->arena, sql, ledger->err);
}

static dq_status damaged(const struct ledger *ledger)
{
    return sql_damaged(ledger->history, "`dqview prune --rebuild` mends its incidents",
                       ledger->err);
}

static struct bytes read_place(struct query *query)
{
    struct bytes place = query_blob(query);
    return place.data ? place : PLACE_LOWEST;
}

struct sum sum_read(struct query *query)
{
    struct sum sum = {.waiver = query_int(query)};
    sum.kind = query_int(query);
    sum.first = read_place(query);
    sum.last = read_place(query);
    sum.partitions = query_within(query, 1, INT64_MAX);
    sum.failed = query_count(query);
    sum.weight = query_int(query);
    sum.cause = query_text(query);
    return sum;
}

static bool same_cause(const struct sum *a, const struct sum *b)
{
    return a->weight == b->weight &&
           (a->cause && b->cause ? strcmp(a->cause, b->cause) == 0 : a->cause == b->cause);
}

bool sums_equal(const struct sum *a, const struct sum *b)
{
    return a->waiver == b->waiver && a->kind == b->kind && a->partitions == b->partitions &&
           a->failed == b->failed && same_cause(a, b);
}

static void take_cause(struct sum *sum, const struct sum *from)
{
    sum->weight = from->weight;
    sum->cause = from->cause;
}

/* Stops at INT64_MAX, which is how SQLite reads a sum that overflowed. */
static int64_t add_counts(int64_t a, int64_t b)
{
    if (a < 0 || b < 0)
        return COUNT_UNKNOWN;
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* A sum with no partitions is empty. Of equal weights, `sum` keeps its own cause. */
static void add(struct sum *sum, const struct sum *more)
{
    if (sum->partitions == 0) {
        *sum = *more;
        return;
    }
    if (bytes_compare(more->first, sum->first) < 0)
        sum->first = more->first;
    if (bytes_compare(more->last, sum->last) > 0)
        sum->last = more->last;
    sum->partitions = add_counts(sum->partitions, more->partitions);
    sum->failed = add_counts(sum->failed, more->failed);
    if (more->weight > sum->weight)
        take_cause(sum, more);
}

/* --- The rows. */

/* The last head up to `place`; `place` itself if there is none. */
static dq_status find_head(const struct ledger *ledger, struct bytes place, struct bytes *out)
{
    struct query query = ask(ledger, LEDGER_SQL(ledger,
                                                "SELECT head FROM incidents" IN_SERIES
                                                " AND head <= ?3 ORDER BY head DESC LIMIT 1",
                                                sql_blob(place)));
    *out = query_next(&query) ? read_place(&query) : place;
    return query_end(&query);
}

/* `*out` is empty if there is no such row. */
static dq_status load_row(const struct ledger *ledger, struct bytes head, int64_t waiver,
                          struct sum *out)
{
    struct query query = ask(ledger, LEDGER_SQL(ledger, SELECT_SUMS " AND waiver = +?4",
                                                sql_blob(head), sql_int(waiver)));
    *out = query_next(&query) ? sum_read(&query) : (struct sum){0};
    return query_end(&query);
}

/* The rows of `head` that reach `place` or beyond. */
static dq_status load_rows(const struct ledger *ledger, struct bytes head, struct bytes place,
                           struct sum **out, size_t *count)
{
    struct query query = ask(ledger, LEDGER_SQL(ledger, SELECT_SUMS " AND last_place >= ?4",
                                                sql_blob(head), sql_blob(place)));
    while (query_next(&query)) {
        struct sum sum = sum_read(&query);
        query_add(&query, &sum, sizeof sum);
    }
    *out = query_take(&query, sizeof **out, count);
    return query_end(&query);
}

static dq_status save_row(const struct ledger *ledger, struct bytes head, const struct sum *sum)
{
    identities_note(ledger->history, ledger->series, head, sum->waiver);
    return sql_run(ledger->history,
                   LEDGER_SQL(ledger,
                              "REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                              sql_blob(head), sql_int(sum->waiver), sql_int(sum->kind),
                              sql_blob(sum->first), sql_blob(sum->last), sql_int(sum->partitions),
                              sql_count(sum->failed), sql_text(sum->cause), sql_int(sum->weight)),
                   ledger->err);
}

static dq_status delete_row(const struct ledger *ledger, struct bytes head, int64_t waiver)
{
    identities_note(ledger->history, ledger->series, head, waiver);
    return sql_run(ledger->history,
                   LEDGER_SQL(ledger,
                              "DELETE FROM incidents" IN_SERIES " AND head = ?3 AND waiver = +?4",
                              sql_blob(head), sql_int(waiver)),
                   ledger->err);
}

/* --- What arithmetic cannot tell is read from the findings, for no longer than it is in doubt. */

/* Moves the ends of `sum` inwards to its findings, leaving out any at the place `except`. */
static dq_status narrow(const struct ledger *ledger, struct sum *sum, struct bytes except)
{
    struct query query =
        ask(ledger, LEDGER_SQL(ledger,
                               "SELECT (SELECT place" SPAN " AND place IS NOT ?6 ORDER BY place),"
                               " (SELECT place" SPAN " AND place IS NOT ?6 ORDER BY place DESC)",
                               sql_int(sum->waiver), sql_blob(sum->first), sql_blob(sum->last),
                               sql_blob(except)));
    if (query_next(&query)) {
        sum->first = query_blob(&query);
        sum->last = query_blob(&query);
    }
    DQ_TRY(query_end(&query));
    return sum->first.data && sum->last.data ? DQ_OK : damaged(ledger);
}

static dq_status count_failed(const struct ledger *ledger, struct sum *sum)
{
    struct query query = ask(ledger, SPAN_SQL(ledger, "SELECT failed" SPAN, sum));
    for (sum->failed = 0; sum->failed != COUNT_UNKNOWN && query_next(&query);)
        sum->failed = add_counts(sum->failed, query_count(&query));
    return query_end(&query);
}

/* No finding between the ends of `sum` weighs more than `most`. */
static dq_status find_cause(const struct ledger *ledger, struct sum *sum, int64_t most)
{
    struct query query = ask(
        ledger, SPAN_SQL(ledger, "SELECT " FINDING_WEIGHT ", cause" SPAN " ORDER BY place", sum));
    take_cause(sum, &(struct sum){.weight = NO_CAUSE});
    while (sum->weight < most && query_next(&query)) {
        int64_t weight = query_int(&query);
        if (weight > sum->weight)
            take_cause(sum, &(struct sum){.weight = weight, .cause = query_text(&query)});
    }
    return query_end(&query);
}

/* The cause of `sum` may have left with the findings that began at `place`. If the next finding of
 * that weight has the same cause, it does not matter whether one before `place` has it too. */
static dq_status replace_cause(const struct ledger *ledger, struct sum *sum, struct bytes place)
{
    struct sum earlier = *sum, later = *sum;
    if (bytes_compare(place, sum->first) > 0)
        later.first = place;
    if (bytes_compare(place, sum->last) < 0)
        earlier.last = place;
    DQ_TRY(find_cause(ledger, &later, sum->weight));
    if (same_cause(&later, sum))
        return DQ_OK;
    DQ_TRY(find_cause(ledger, &earlier, sum->weight));
    take_cause(sum, earlier.weight >= later.weight ? &earlier : &later);
    return DQ_OK;
}

/* `sum` already has the ends of what remains. */
static dq_status subtract(const struct ledger *ledger, struct sum *sum, const struct sum *part)
{
    bool is_exact = sum->failed != COUNT_UNKNOWN && sum->failed != INT64_MAX;
    if (part->partitions >= sum->partitions || (is_exact && part->failed > sum->failed))
        return damaged(ledger);
    sum->partitions -= part->partitions;
    if (part->failed == COUNT_UNKNOWN || sum->failed == INT64_MAX)
        DQ_TRY(count_failed(ledger, sum));
    else if (is_exact)
        sum->failed -= part->failed;
    return part->cause && same_cause(part, sum) ? replace_cause(ledger, sum, part->first) : DQ_OK;
}

dq_status ledger_subtract(const struct ledger *ledger, const struct sum *finding)
{
    struct bytes head;
    struct sum sum;
    DQ_TRY(find_head(ledger, finding->first, &head));
    DQ_TRY(load_row(ledger, head, finding->waiver, &sum));
    if (sum.partitions == 0)
        return damaged(ledger);
    if (bytes_equal(sum.first, sum.last))
        return delete_row(ledger, head, sum.waiver);
    DQ_TRY(narrow(ledger, &sum, finding->first));
    DQ_TRY(subtract(ledger, &sum, finding));
    return save_row(ledger, head, &sum);
}

/* --- Splitting and joining. */

/* Both sides come in as copies of the whole, with their own ends. They are read in step until one
 * is added up, and the other is what remains. */
static dq_status share_out(const struct ledger *ledger, struct sum sides[2])
{
    /* Two texts, because a statement serves one query at a time. */
    struct query queries[] = {
        ask(ledger, SPAN_SQL(ledger, "SELECT " FINDING_AS_SUM SPAN " ORDER BY place", &sides[0])),
        ask(ledger, SPAN_SQL(ledger, "SELECT " FINDING_AS_SUM SPAN " ORDER BY 3", &sides[1])),
    };
    struct sum read[2] = {0};
    size_t side = 0;
    for (; query_next(&queries[side]); side = 1 - side) {
        struct sum finding = sum_read(&queries[side]);
        add(&read[side], &finding);
    }
    dq_status status = query_end(&queries[0]);
    DQ_TRY(query_end(&queries[1]));
    DQ_TRY(status);
    sides[side] = read[side];
    return subtract(ledger, &sides[1 - side], &sides[side]);
}

static dq_status split_row(const struct ledger *ledger, struct bytes head, const struct sum *whole,
                           struct bytes place)
{
    if (bytes_compare(whole->first, place) >= 0) {
        DQ_TRY(delete_row(ledger, head, whole->waiver));
        return save_row(ledger, place, whole);
    }
    struct sum sides[2] = {*whole, *whole};
    sides[0].last = sides[1].first = place;
    DQ_TRY(narrow(ledger, &sides[0], place));
    DQ_TRY(narrow(ledger, &sides[1], (struct bytes){0}));
    DQ_TRY(share_out(ledger, sides));
    DQ_TRY(save_row(ledger, head, &sides[0]));
    return save_row(ledger, place, &sides[1]);
}

dq_status ledger_split(const struct ledger *ledger, struct bytes place)
{
    struct bytes head;
    struct sum *rows = NULL;
    size_t count = 0;
    DQ_TRY(find_head(ledger, place, &head));
    if (!bytes_equal(head, place))
        DQ_TRY(load_rows(ledger, head, place, &rows, &count));
    for (size_t i = 0; i < count; i++)
        DQ_TRY(split_row(ledger, head, &rows[i], place));
    return DQ_OK;
}

dq_status ledger_add(const struct ledger *ledger, const struct sum *finding, bool starts)
{
    struct bytes place = finding->first, head = place;
    struct sum sum;
    DQ_TRY(starts ? ledger_split(ledger, place) : find_head(ledger, place, &head));
    DQ_TRY(load_row(ledger, head, finding->waiver, &sum));
    bool ties = sum.partitions > 0 && finding->weight == sum.weight && !same_cause(finding, &sum);
    if (ties && bytes_compare(place, sum.last) < 0) {
        struct sum earlier = sum;
        earlier.last = place;
        DQ_TRY(find_cause(ledger, &earlier, sum.weight));
        if (earlier.weight < sum.weight)
            take_cause(&sum, finding);
    }
    add(&sum, finding);
    return save_row(ledger, head, &sum);
}

static dq_status join_previous(const struct ledger *ledger, struct bytes head)
{
    struct bytes previous;
    struct sum *rows = NULL;
    size_t count = 0;
    DQ_TRY(load_rows(ledger, head, PLACE_LOWEST, &rows, &count));
    for (size_t i = 0; i < count; i++)
        DQ_TRY(delete_row(ledger, head, rows[i].waiver));
    DQ_TRY(find_head(ledger, head, &previous));
    for (size_t i = 0; i < count; i++) {
        struct sum sum;
        DQ_TRY(load_row(ledger, previous, rows[i].waiver, &sum));
        add(&sum, &rows[i]);
        DQ_TRY(save_row(ledger, previous, &sum));
    }
    return DQ_OK;
}

dq_status ledger_join(const struct ledger *ledger, struct place_range range)
{
    struct query query = ask(
        ledger,
        LEDGER_SQL(ledger,
                   "SELECT DISTINCT head FROM incidents" IN_SERIES
                   " AND head BETWEEN ?3 AND ?4 AND NOT EXISTS (SELECT 1 FROM findings" IN_SERIES
                   " AND place = head AND starts) ORDER BY head",
                   sql_blob(range.low), sql_blob(range.high)));
    while (query_next(&query)) {
        struct bytes head = read_place(&query);
        query_add(&query, &head, sizeof head);
    }
    size_t count = 0;
    const struct bytes *heads = query_take(&query, sizeof *heads, &count);
    DQ_TRY(query_end(&query));
    for (size_t i = 0; i < count; i++)
        DQ_TRY(join_previous(ledger, heads[i]));
    return DQ_OK;
}
