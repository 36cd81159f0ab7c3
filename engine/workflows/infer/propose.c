/* Which kinds of check each column gets, and how a check is put beside the schema's own. */
#include "engine/workflows/infer/key_guess.h"
#include "engine/workflows/infer/study.h"
#include "model/base/members.h"

enum { MOST_NAMED = 12, TELLING_ROWS = 5 };

void witnesses_add(struct witnesses *witnesses, const struct good_partition *partition)
{
    if (witnesses->count++ == 0)
        witnesses->first = partition->label;
    witnesses->last = partition->label;
}

/* The column's own checks, then the frame's; NULL past the last. */
static const struct schema_check *check_at(const struct study *study,
                                           const struct studied_column *column, size_t position)
{
    size_t own = column && column->declared ? column->declared->n_checks : 0;
    if (position < own)
        return &column->declared->checks[position];
    return position - own < study->schema->n_checks ? &study->schema->checks[position - own] : NULL;
}

static bool is_of(const struct schema_check *check, const struct studied_column *column)
{
    return !check->inner && text_equal(check->column, column ? column->name : NULL);
}

const struct schema_check *study_next_check(const struct study *study,
                                            const struct studied_column *column, const char *rule,
                                            size_t *position)
{
    for (const struct schema_check *check; (check = check_at(study, column, (*position)++));) {
        if (is_of(check, column) && text_equal(member_text(check->entry, "name"), rule) &&
            !check->where && !check->group_by && !check->warns && check->mostly == 1)
            return check;
    }
    return NULL;
}

bool study_has_check(const struct study *study, const struct studied_column *column,
                     const char *rule)
{
    return study_next_check(study, column, rule, &(size_t){0}) != NULL;
}

static bool has_name(const struct study *study, const struct studied_column *column,
                     const char *name)
{
    const struct schema_check *check = NULL;
    for (size_t i = 0; (check = check_at(study, column, i)); i++) {
        if (is_of(check, column) && text_equal(check->name, name))
            return true;
    }
    return false;
}

dq_status propose(struct study *study, const struct studied_column *column, const char *name,
                  json_t *check, const struct witnesses *witnesses, const char *evidence)
{
    struct arena *arena = &study->arena;
    struct proposal proposal = {.column = column, .check = arena_keep(arena, json_object())};
    if (!arena_keep(arena, check) || !evidence || !proposal.check ||
        !(name = arena_printf(arena, "learned_%s", name)))
        return dq_no_memory(study->err);
    if (has_name(study, column, name)) {
        study->has_learned_before = true;
        return DQ_OK;
    }
    const char *description = arena_printf(arena, "%s in %s good partitions, %s to %s.", evidence,
                                           format_count((int64_t)witnesses->count).text,
                                           witnesses->first, witnesses->last);
    if (!description || !dq_json_put_text(proposal.check, "name", name) ||
        (column && !column->declared &&
         !dq_json_put_text(proposal.check, "column", column->name)) ||
        json_object_update(proposal.check, check) != 0 ||
        !dq_json_put_text(proposal.check, "description", description))
        return dq_no_memory(study->err);
    buffer_append(&study->proposals, &proposal, sizeof proposal);
    return buffer_status(&study->proposals, study->err);
}

/* Whether it repeats a part of the label, has a value of its own in each partition, or climbs. */
static bool moves_with_label(const struct studied_column *column)
{
    struct series middles = {0};
    size_t filled = 0, calendar = 0, constant = 0, changes = 0;
    const struct column_facts *last = NULL;
    for (const struct column_facts *facts = column->facts; facts < column->facts + column->n_facts;
         facts++) {
        if (facts->values == 0)
            continue;
        filled++;
        calendar += facts->is_calendar;
        constant += facts->values >= TELLING_ROWS && dq_json_same(facts->min, facts->max);
        changes += last && !dq_json_same(last->min, facts->min);
        last = facts;
        series_add(&middles, facts->distinct == COUNT_UNKNOWN ? dq_json_to_double(facts->min)
                                                              : facts->quantiles[MEDIAN]);
    }
    return calendar * 5 > filled * 4 || (constant * 5 > filled * 4 && changes > 0) ||
           series_is_monotone(&middles);
}

/* Columns that got less than they might have, for a note. */
struct passed_over {
    struct buffer names;
    size_t count;
};

static void pass_over(struct passed_over *list, const struct studied_column *column)
{
    if (list->count++ < MOST_NAMED)
        buffer_printf(&list->names, "%s%s", list->count > 1 ? ", " : "", column->name);
}

static dq_status note_passed_over(struct study *study, struct passed_over *list, const char *why)
{
    if (list->count > MOST_NAMED)
        buffer_printf(&list->names, " and %zu more", list->count - MOST_NAMED);
    const char *names = arena_take_text(&study->arena, &list->names);
    if (list->count == 0)
        return DQ_OK;
    return study_note(study, names ? arena_printf(&study->arena, "%s: %s", why, names) : NULL);
}

enum reason { REASON_MOVES, REASON_SENSITIVE, REASON_UNSEEN, REASON_ABSENT, REASON_DROPS, REASONS };

static const char *const reasons[REASONS] = {
    [REASON_MOVES] = "no range or set for what moves with the label",
    [REASON_SENSITIVE] = "no range, set or pattern for what is or may be sensitive",
    [REASON_UNSEEN] = "too few partitions can be read again for a pattern or an exact set of",
    [REASON_ABSENT] = "nothing for what is undeclared and not in every partition",
    [REASON_DROPS] = "a row that fails a learned check is dropped, by drop_invalid_rows, in",
};

static size_t count_whole(const struct studied_column *column)
{
    size_t count = 0;
    for (size_t i = 0; i < column->n_facts; i++)
        count += column->facts[i].is_whole;
    return count;
}

static dq_status propose_for_values(struct study *study, const struct studied_column *column,
                                    struct passed_over lists[REASONS])
{
    bool is_text = type_is_text(&column->type), is_closed = false;
    bool moves = type_has_date(&column->type) || moves_with_label(column);
    if (moves)
        pass_over(&lists[REASON_MOVES], column);
    else if (is_text || type_is_integer(&column->type))
        DQ_TRY(propose_set(study, column, &is_closed));
    if (is_text && !is_closed && count_whole(column) < LEARN_FEWEST)
        pass_over(&lists[REASON_UNSEEN], column);
    if (is_text && !is_closed)
        return propose_pattern(study, column);
    if (moves || is_closed || !type_is_numeric(&column->type))
        return DQ_OK;
    DQ_TRY(propose_range(study, column));
    return is_named_as_key(column->name) ? DQ_OK : propose_scale(study, column);
}

static dq_status propose_for_column(struct study *study, const struct studied_column *column,
                                    struct passed_over lists[REASONS])
{
    if (!column->declared && column->n_facts < study_count(study)) {
        pass_over(&lists[REASON_ABSENT], column);
        return DQ_OK;
    }
    if (column->declared && column->declared->drops)
        pass_over(&lists[REASON_DROPS], column);
    DQ_TRY(propose_nulls(study, column));
    if (!column->is_sensitive)
        return propose_for_values(study, column, lists);
    pass_over(&lists[REASON_SENSITIVE], column);
    return DQ_OK;
}

dq_status study_propose(struct study *study)
{
    struct passed_over lists[REASONS] = {0};
    size_t count = 0;
    struct studied_column **columns = study_columns(study, &count);
    dq_status rc = propose_rows(study);
    for (size_t i = 0; rc == DQ_OK && i < count; i++)
        rc = propose_for_column(study, columns[i], lists);
    if (rc == DQ_OK)
        rc = propose_keys(study);
    for (size_t i = 0; i < REASONS; i++) {
        if (rc == DQ_OK)
            rc = note_passed_over(study, &lists[i], reasons[i]);
        buffer_free(&lists[i].names);
    }
    return rc;
}
