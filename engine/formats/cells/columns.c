#include "engine/formats/cells/columns.h"

#include "engine/formats/reader.h"

/* A bare List does not say what it holds. */
static void complete_lists(struct type *type)
{
    static const struct field any_text = {"item", {.id = TYPE_STRING}};
    if (type->id == TYPE_ANY)
        type->id = TYPE_STRING;
    if (type->n_fields == 0 && type_storage(type) == STORAGE_LIST) {
        type->fields = &any_text;
        type->n_fields = 1;
        return;
    }
    for (size_t i = 0; i < type->n_fields; i++) /* type_concrete made the fields */
        complete_lists((struct type *)&type->fields[i].type);
}

static dq_status take_format(struct typed_column *column, const struct column_hint *hint,
                             struct dq_error *err)
{
    column->is_final = column->was_named = true;
    if (!type_is_numeric(&hint->type))
        column->reading.format = hint->format;
    else if (strcmp(hint->format, FORMAT_OF_POINTS) == 0)
        column->reading.convention = CONVENTION_USUAL;
    else if (strcmp(hint->format, FORMAT_OF_COMMAS) == 0)
        column->reading.convention = CONVENTION_OTHER;
    else
        return dq_fail(err, "column '%s': the `format` of a number is \"%s\" or \"%s\"", hint->name,
                       FORMAT_OF_POINTS, FORMAT_OF_COMMAS);
    return DQ_OK;
}

static dq_status take_hint(struct typed_columns *typed, size_t i, const struct column_hint *hint,
                           struct dq_error *err)
{
    struct type *type = &typed->source->columns[i].type;
    struct typed_column *column = &typed->columns[i];
    column->reading.type = type;
    column->times_as_text = hint && hint->times_as_text;
    if (!typed->source->columns[i].untyped)
        return DQ_OK;
    if (!hint || hint->type.id == TYPE_ANY) {
        bool unused = !hint && typed->request->only_hinted_columns;
        column->reading.nested_is_text = true;
        if (type->id == TYPE_ANY && unused)
            type->id = TYPE_STRING;
        else if (type->id == TYPE_ANY)
            typed->questions[i] = ASK_TYPE;
    } else {
        DQ_TRY(type_concrete(&typed->source->arena, &hint->type, type, err));
        complete_lists(type);
        if (hint->format)
            return take_format(column, hint, err);
    }
    if (type_is_numeric(type) || type_has_date(type))
        typed->questions[i] = type_has_date(type) ? ASK_DATE_ORDER : ASK_DECIMAL_MARK;
    return DQ_OK;
}

static dq_status take_hints(struct typed_columns *typed, struct dq_error *err)
{
    struct hint_index hints;
    DQ_TRY(hint_index_build(&typed->source->arena, typed->request, &hints, err));
    for (size_t i = 0; i < typed->source->n_columns; i++) {
        const char *name = typed->source->columns[i].name;
        typed->columns[i].sensitive = hint_is_sensitive(&hints, name);
        DQ_TRY(take_hint(typed, i, hint_find(&hints, name), err));
    }
    return DQ_OK;
}

static bool commas_are_likely(const struct typed_columns *typed, size_t column)
{
    unsigned shown = CONVENTION_NONE;
    for (size_t i = 0; i < typed->source->n_columns; i++) {
        if (type_is_numeric(&typed->source->columns[i].type))
            shown |= votes_unanimous(&typed->answers[i].votes);
    }
    return shown ? shown & CONVENTION_OTHER : typed->source->columns[column].suggests_decimal_comma;
}

static dq_status decide(const struct typed_columns *typed, size_t i, enum convention *out,
                        struct dq_error *err)
{
    const struct source_column *column = &typed->source->columns[i];
    const struct votes *votes = &typed->answers[i].votes;
    struct vote_question question = {column->name, &column->type, typed->columns[i].sensitive,
                                     votes->count[CONVENTION_EITHER] > 0 &&
                                         commas_are_likely(typed, i)};
    return votes_decide(votes, &question, out, err);
}

/* A guess made under one convention holds only if the whole column follows that one. */
static dq_status settle_inferred(struct typed_columns *typed, size_t i, struct dq_error *err)
{
    struct source_column *column = &typed->source->columns[i];
    const struct survey_answer *answer = &typed->answers[i];
    enum convention *convention = &typed->columns[i].reading.convention;
    typed->columns[i].is_final = true;
    if (typed->columns[i].times_as_text && type_is_temporal(&column->type))
        column->type = (struct type){.id = TYPE_STRING};
    column->is_mixed = column->type.id == TYPE_STRING && guess_has_nested(&answer->guess);
    if (!type_is_numeric(&column->type) && !type_has_date(&column->type))
        return DQ_OK;
    if (answer->votes.count[CONVENTION_USUAL] > 0 && answer->votes.count[CONVENTION_OTHER] > 0) {
        column->type = (struct type){.id = TYPE_STRING};
    } else if (decide(typed, i, convention, err) != DQ_OK) {
        column->type = (struct type){.id = TYPE_STRING};
        struct dq_error why = *err;
        return source_add_note(typed->source, err, "read as text: %s", why.message);
    }
    if (*convention == CONVENTION_OTHER && answer->votes.has_comma &&
        type_is_integer(&column->type))
        column->type = (struct type){.id = TYPE_FLOAT64};
    return DQ_OK;
}

static dq_status infer_nested(struct typed_columns *typed, struct dq_error *err)
{
    struct source *source = typed->source;
    bool *wanted = ARENA_NEW(&source->arena, bool, source->n_columns), any = false;
    struct nested_shape *shapes = ARENA_NEW(&source->arena, struct nested_shape, source->n_columns);
    if (!wanted || !shapes)
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++) {
        wanted[i] = typed->questions[i] == ASK_TYPE && source->columns[i].type.id == TYPE_ANY;
        any |= wanted[i];
    }
    if (any)
        DQ_TRY(survey_shapes(&source->arena, typed->cells, typed->request->progress, wanted, shapes,
                             err));
    for (size_t i = 0; i < source->n_columns; i++) {
        struct type *type = &source->columns[i].type;
        if (wanted[i])
            DQ_TRY(shape_type(&source->arena, &shapes[i], type, err));
        if (wanted[i] && (type->id == TYPE_ANY || type->id == TYPE_NULL))
            type->id = TYPE_STRING;
    }
    return DQ_OK;
}

static dq_status survey(struct typed_columns *typed, enum survey_reach reach, struct dq_error *err)
{
    if (typed->surveyed_everything)
        return DQ_OK;
    DQ_TRY(
        survey_cells(typed->cells, typed->request, typed->questions, reach, typed->answers, err));
    typed->surveyed_everything = reach == SURVEY_EVERYTHING;
    return DQ_OK;
}

static dq_status infer_types(struct typed_columns *typed, struct dq_error *err)
{
    DQ_TRY(survey(typed, SURVEY_EVERYTHING, err));
    for (size_t i = 0; i < typed->source->n_columns; i++) {
        if (typed->questions[i] == ASK_TYPE)
            typed->source->columns[i].type = guess_type(&typed->answers[i].guess);
    }
    DQ_TRY(infer_nested(typed, err));
    for (size_t i = 0; i < typed->source->n_columns; i++) {
        if (typed->questions[i] == ASK_TYPE)
            DQ_TRY(settle_inferred(typed, i, err));
    }
    return DQ_OK;
}

static const char *convention_note(const struct typed_column *column)
{
    enum convention convention = column->was_named ? CONVENTION_NONE : column->reading.convention;
    if (type_has_date(column->reading.type) && convention != CONVENTION_NONE)
        return convention == CONVENTION_USUAL ? "dates were read with the day first"
                                              : "dates were read with the month first";
    return convention == CONVENTION_OTHER ? "numbers were read with a decimal comma" : NULL;
}

/* Written anew after each change, so that their order does not depend on the threads. */
static dq_status write_notes(struct typed_columns *typed, struct dq_error *err)
{
    static const struct {
        enum oddity finding;
        const char *text;
    } notes[] = {
        {FOUND_THOUSANDS, "marks between groups of three digits were read as thousands"},
        {FOUND_SHORT_YEAR, "years of two digits were read as 1969 to 2068"},
        {FOUND_OFFSET_WITHOUT_ZONE, "times with an offset were converted to UTC"},
        {FOUND_ZONE_WITHOUT_OFFSET, "times without an offset were read in the column's time zone"},
    };
    struct source *source = typed->source;
    while (json_array_size(source->notes) > typed->lasting_notes)
        json_array_remove(source->notes, json_array_size(source->notes) - 1);
    for (size_t i = 0; i < source->n_columns; i++) {
        const char *name = source->columns[i].name, *note = convention_note(&typed->columns[i]);
        if (note)
            DQ_TRY(source_add_note(source, err, "column '%s': %s", name, note));
        for (size_t n = 0; n < DQ_COUNT(notes); n++) {
            if (typed->columns[i].reading.findings & notes[n].finding)
                DQ_TRY(source_add_note(source, err, "column '%s': %s", name, notes[n].text));
        }
    }
    return DQ_OK;
}

static dq_status allocate(struct typed_columns *typed, struct dq_error *err)
{
    struct source *source = typed->source;
    size_t count = source->n_columns = typed->cells->n_columns;
    source->columns = ARENA_NEW(&source->arena, struct source_column, count);
    typed->columns = ARENA_NEW(&source->arena, struct typed_column, count);
    typed->questions = ARENA_NEW(&source->arena, enum survey_question, count);
    typed->answers = ARENA_NEW(&source->arena, struct survey_answer, count);
    if (!source->columns || !typed->columns || !typed->questions || !typed->answers)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        source->columns[i] = typed->cells->columns[i];
    return source_copy_notes(source, typed->cells, err);
}

dq_status typed_columns_prepare(struct typed_columns *typed, struct dq_error *err)
{
    struct source *source = typed->source;
    DQ_TRY(allocate(typed, err));
    DQ_TRY(take_hints(typed, err));
    bool infers = false;
    for (size_t i = 0; i < source->n_columns; i++)
        infers |= typed->questions[i] == ASK_TYPE;
    if (infers)
        DQ_TRY(infer_types(typed, err));
    else if (!typed->request->structure_only)
        DQ_TRY(survey(typed, SURVEY_FIRST_BATCH, err));
    for (size_t i = 0; i < source->n_columns; i++) {
        struct cell_reading *reading = &typed->columns[i].reading;
        if (!typed->columns[i].is_final)
            reading->convention = votes_unanimous(&typed->answers[i].votes);
        if (source->columns[i].untyped && reading->type->zone)
            DQ_TRY(zone_load(&source->arena, reading->type->zone, &reading->zone, err));
    }
    typed->lasting_notes = json_array_size(source->notes);
    return write_notes(typed, err);
}

static dq_status settle(struct typed_columns *typed, size_t i, struct dq_error *err)
{
    struct typed_column *column = &typed->columns[i];
    enum convention decided = CONVENTION_NONE;
    DQ_TRY(survey(typed, SURVEY_EVERYTHING, err));
    DQ_TRY(decide(typed, i, &decided, err));
    /* Rows have been read by the first batch's convention, and cannot be called back. */
    if (column->reading.convention != CONVENTION_NONE && decided != column->reading.convention)
        return votes_fail(&typed->answers[i].votes,
                          &(struct vote_question){typed->source->columns[i].name,
                                                  column->reading.type, column->sensitive, false},
                          err);
    column->reading.convention = decided;
    column->is_final = true;
    return DQ_OK;
}

dq_status typed_columns_report(struct typed_columns *typed, size_t column, unsigned findings,
                               struct dq_error *err)
{
    if (!(findings & FOUND_DOUBT))
        typed->columns[column].reading.findings |= findings;
    else if (!typed->columns[column].is_final)
        DQ_TRY(settle(typed, column, err));
    return write_notes(typed, err);
}
