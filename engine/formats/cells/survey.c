#include "engine/formats/cells/survey.h"

#include "engine/batch/scan.h"

struct survey {
    const enum survey_question *questions;
    struct survey_answer *answers; /* a row of them for each worker */
    size_t n_columns;
};

static void survey_column(enum survey_question question, const struct batch *batch,
                          const struct vector *cells, size_t piece, struct survey_answer *answer)
{
    struct whereabouts at = {piece, batch->file, 0, batch->places_are_lines};
    for (size_t row = 0; row < batch->rows; row++) {
        enum cell_kind kind = cells->valid[row];
        struct bytes text = cells->texts[row];
        enum convention needs = CONVENTION_NONE;
        if (question == ASK_TYPE)
            needs = guess_add(&answer->guess, kind, text);
        else if (kind == CELL_BARE || kind == CELL_STRING)
            needs = (question == ASK_DATE_ORDER ? date_convention
                                                : number_convention)(spelling_trim(text));
        if (needs == CONVENTION_NONE)
            continue;
        at.place = batch_place(batch, row);
        votes_add(&answer->votes, needs, spelling_trim(text), &at);
    }
}

static dq_status survey_batch(void *context, size_t worker, size_t piece, const struct batch *batch,
                              struct dq_error *err)
{
    (void)err;
    const struct survey *survey = context;
    for (size_t i = 0; i < survey->n_columns; i++) {
        if (survey->questions[i] != ASK_NOTHING && batch->columns[i].type == &cell_type)
            survey_column(survey->questions[i], batch, &batch->columns[i], piece,
                          &survey->answers[worker * survey->n_columns + i]);
    }
    return DQ_OK;
}

dq_status survey_cells(const struct source *source, const struct source_request *request,
                       const enum survey_question *questions, enum survey_reach reach,
                       struct survey_answer *answers, struct dq_error *err)
{
    struct arena arena = {0};
    size_t count = source->n_columns;
    size_t workers = reach == SURVEY_FIRST_BATCH ? 1 : scan_workers(source, request->threads);
    struct survey survey = {questions, ARENA_NEW(&arena, struct survey_answer, workers * count),
                            count};
    bool *wanted = ARENA_NEW(&arena, bool, count), any = false;
    dq_status rc = survey.answers && wanted ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < count; i++) {
        wanted[i] = questions[i] != ASK_NOTHING;
        any |= wanted[i];
        answers[i] = (struct survey_answer){0};
    }
    struct scan scan = {.wanted = wanted,
                        .workers = workers,
                        .only_first_batch = reach == SURVEY_FIRST_BATCH,
                        .progress = request->progress,
                        .visit = survey_batch,
                        .context = &survey};
    if (rc == DQ_OK && any)
        rc = scan_source(source, &scan, err);
    for (size_t i = 0; rc == DQ_OK && i < workers * count; i++) {
        votes_merge(&answers[i % count].votes, &survey.answers[i].votes);
        guess_merge(&answers[i % count].guess, &survey.answers[i].guess);
    }
    arena_free(&arena);
    return rc;
}

struct shape_survey {
    struct arena *arena;
    struct nested_shape *shapes;
};

static dq_status add_shape(struct arena *arena, struct nested_shape *shape, struct bytes text,
                           struct dq_error *err)
{
    json_t *value = NULL;
    dq_status rc = dq_json_parse(text, &value, err);
    shape->is_irregular |= rc == DQ_INVALID;
    if (rc == DQ_OK)
        rc = shape_add(arena, shape, value, err);
    json_decref(value);
    return rc == DQ_INVALID ? DQ_OK : rc;
}

static dq_status shape_batch(void *context, size_t worker, size_t piece, const struct batch *batch,
                             struct dq_error *err)
{
    (void)worker, (void)piece;
    const struct shape_survey *survey = context;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const struct vector *cells = &batch->columns[i];
        for (size_t row = 0; cells->type == &cell_type && row < batch->rows; row++) {
            if (cells->valid[row] == CELL_NESTED)
                DQ_TRY(add_shape(survey->arena, &survey->shapes[i], cells->texts[row], err));
        }
    }
    return DQ_OK;
}

dq_status survey_shapes(struct arena *arena, const struct source *source, struct progress *progress,
                        const bool *wanted, struct nested_shape *shapes, struct dq_error *err)
{
    struct shape_survey survey = {arena, shapes};
    /* One worker, so that fields keep the order in which they first come. */
    struct scan scan = {.wanted = wanted,
                        .workers = 1,
                        .progress = progress,
                        .visit = shape_batch,
                        .context = &survey};
    return scan_source(source, &scan, err);
}
