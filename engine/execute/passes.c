/* The passes over a source: one that counts rows if row_number() needs it, one for the rules that
 * must see every row before they judge any, which may come back to some pieces, and one that
 * judges. */
#include "engine/execute/execution.h"

typedef dq_status task_step(struct execution *execution, size_t rule, const struct chunk *chunk,
                            void *context, struct dq_error *err);

/* A rule that refuses rests until the piece's end, so that what it saw depends on no other piece.
 */
static dq_status each_task(struct execution *execution, const struct chunk *chunk, task_step *step,
                           void *context, struct dq_error *err)
{
    bool *idle = execution->judges[chunk->worker].idle;
    struct chunk own = *chunk;
    own.arena = &execution->judges[chunk->worker].scratch;
    for (size_t i = 0; i < execution->n_tasks; i++) {
        if (chunk->first_row == 0)
            idle[i] = !execution->runs[i];
        if (idle[i])
            continue;
        dq_status rc = step(execution, i, &own, context, err);
        arena_reset(own.arena);
        evaluator_reset(chunk->evaluator);
        if (rc == DQ_OK)
            continue;
        idle[i] = true;
        pthread_mutex_lock(&execution->lock);
        rc = task_absorb(&execution->tasks[i], chunk->piece, rc, err);
        pthread_mutex_unlock(&execution->lock);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

/* Marks and row numbers hold only if every pass sees the same number of rows. */
static dq_status check_rows(struct execution *execution, const struct chunk *chunk,
                            struct dq_error *err)
{
    int64_t seen = chunk->first_row + (int64_t)chunk->batch.rows;
    int64_t *expected = &execution->piece_rows[chunk->piece];
    if (!execution->setting.piece_starts)
        *expected = seen;
    else if (seen > *expected || (chunk->batch.rows == 0 && seen < *expected))
        return source_changed(err);
    return DQ_OK;
}

static dq_status survey_task(struct execution *execution, size_t rule, const struct chunk *chunk,
                             void *context, struct dq_error *err)
{
    (void)context;
    struct task *task = &execution->tasks[rule];
    if (chunk->first_row > 0 || !task->piece_ways || task_awaits_piece(task, chunk->piece))
        return task_survey(task, chunk, err);
    execution->judges[chunk->worker].idle[rule] = true;
    return DQ_OK;
}

static dq_status survey_chunk(void *context, const struct chunk *chunk, struct dq_error *err)
{
    DQ_TRY(check_rows(context, chunk, err));
    return each_task(context, chunk, survey_task, NULL, err);
}

struct judging {
    struct arena *arena;  /* the batch's */
    const uint8_t *shown; /* the rows that no failed cast hides; NULL: all */
    const uint8_t **failures;
    const uint8_t **tested; /* NULL unless there is a visitor */
};

/* Counts the verdicts of `rows`, and keeps the failures if there are any. */
static dq_status count_verdicts(struct judge *judge, size_t rule, const struct chunk *chunk,
                                const uint8_t *rows, const struct judging *judging,
                                struct dq_error *err)
{
    const uint8_t **failures = judging->failures;
    struct verdicts *verdicts = &judge->verdicts;
    struct rule_counts *counts = &judge->tally.rules[rule];
    size_t length = chunk->batch.rows;
    const uint8_t *tested = masks_and(verdicts->tested, rows, length, verdicts->tested_space);
    counts->tested += (int64_t)(tested ? mask_count(tested, length) : length);
    if (tested && judging->tested &&
        !(judging->tested[rule] = (const uint8_t *)arena_copy(judging->arena, tested, length)))
        return dq_no_memory(err);
    if (!verdicts->failed)
        return DQ_OK;
    const uint8_t *failed = masks_and(verdicts->failed, rows, length, verdicts->failed_space);
    if (!memchr(failed, 1, length))
        return DQ_OK;
    counts->failed += (int64_t)mask_count(failed, length);
    failures[rule] = (const uint8_t *)arena_copy(judging->arena, failed, length);
    return failures[rule] ? DQ_OK : dq_no_memory(err);
}

static dq_status judge_task(struct execution *execution, size_t rule, const struct chunk *chunk,
                            void *context, struct dq_error *err)
{
    const struct judging *judging = context;
    struct task *task = &execution->tasks[rule];
    struct judge *judge = &execution->judges[chunk->worker];
    const uint8_t *rows = NULL;
    uint8_t space[BATCH_ROWS];
    DQ_TRY(task_rows(task, chunk, &rows, err));
    if (task->frame && !task->frame_values)
        DQ_TRY(aggregation_add(task->frame, chunk, rows, NULL, err));
    if (!task->ops->judge || chunk->batch.rows == 0)
        return DQ_OK;
    judge->verdicts.failed = judge->verdicts.tested = NULL;
    DQ_TRY(task->ops->judge(task, chunk, rows, &judge->verdicts, err));
    if (task->ops != &cast_ops) {
        rows = masks_and(rows, judging->shown, chunk->batch.rows, space);
        DQ_TRY(leave_out_unreadable(chunk, task->reads, task->n_reads, &rows, err));
    }
    return count_verdicts(judge, rule, chunk, rows, judging, err);
}

static dq_status judge_chunk(void *context, const struct chunk *chunk, struct dq_error *err)
{
    struct execution *execution = context;
    const struct execute_options *options = &execution->options;
    struct judge *judge = &execution->judges[chunk->worker];
    size_t rows = chunk->batch.rows;
    struct judging judging = {.arena = chunk->arena,
                              .failures =
                                  ARENA_NEW(chunk->arena, const uint8_t *, execution->n_tasks)};
    if (options->visit)
        judging.tested = ARENA_NEW(chunk->arena, const uint8_t *, execution->n_tasks);
    if (!judging.failures || (options->visit && !judging.tested))
        return dq_no_memory(err);
    DQ_TRY(check_rows(execution, chunk, err));
    if (rows > 0)
        DQ_TRY(leave_out_unreadable(chunk, execution->hiding, execution->n_hiding, &judging.shown,
                                    err));
    DQ_TRY(each_task(execution, chunk, judge_task, &judging, err));
    struct judged_batch judged = {.batch = &chunk->batch,
                                  .piece = execution->first_piece + chunk->piece,
                                  .first_row = chunk->first_row,
                                  .failures = judging.failures,
                                  .tested = judging.tested,
                                  .worker = chunk->worker,
                                  .turn = chunk->turn};
    if (rows == 0)
        return options->visit && options->visitors ? options->visit(options->context, &judged, err)
                                                   : DQ_OK;
    DQ_TRY(
        tally_add_rows(&judge->tally, chunk->arena, rows, judged.failures, &judged.dropped, err));
    if (!judge->evidence)
        DQ_TRY(execution_open_evidence(execution, judge, err));
    DQ_TRY(evidence_observe(judge->evidence, &judged, err));
    if (options->progress)
        atomic_fetch_add(&options->progress->rows, (int64_t)rows);
    return options->visit ? options->visit(options->context, &judged, err) : DQ_OK;
}

enum pass_kind { PASS_COUNT, PASS_SURVEY, PASS_SURVEY_AGAIN, PASS_JUDGE };

static bool takes_part(const struct task *task, enum pass_kind kind)
{
    if (kind == PASS_COUNT || !task_is_live(task))
        return false;
    if (kind == PASS_JUDGE)
        return task->ops->judge || task->frame;
    return kind == PASS_SURVEY ? task->ops->survey && task->way != WAY_UNSURVEYED
                               : task->piece_ways != NULL;
}

static dq_status sum_piece_rows(struct execution *execution, struct dq_error *err)
{
    size_t n_pieces = execution->setting.source->n_pieces;
    int64_t *starts = ARENA_NEW(&execution->arena, int64_t, n_pieces + 1);
    if (!starts)
        return dq_no_memory(err);
    for (size_t i = 0; i < n_pieces; i++)
        starts[i + 1] = starts[i] + execution->piece_rows[i];
    execution->setting.piece_starts = starts;
    return DQ_OK;
}

static dq_status run_pass(struct execution *execution, enum pass_kind kind, const bool *pieces,
                          struct dq_error *err)
{
    const struct task_setting *setting = &execution->setting;
    const struct plan *plan = setting->plan;
    bool judges = kind == PASS_JUDGE, folds = false;
    bool *needed = ARENA_NEW(&execution->arena, bool, plan->n_columns);
    if (!needed)
        return dq_no_memory(err);
    for (size_t i = 0; judges && i < plan->n_columns; i++)
        needed[i] = plan->columns[i].kept;
    for (size_t i = 0; judges && i < plan->n_key; i++)
        needed[plan->key[i]] = true;
    for (size_t i = 0; i < execution->n_tasks; i++) {
        execution->runs[i] = takes_part(&execution->tasks[i], kind);
        if (execution->runs[i])
            task_mark_columns(&execution->tasks[i], needed);
        folds |= !judges && execution->runs[i] && execution->tasks[i].way == WAY_FOLD;
    }
    size_t workers = setting->spill.workers;
    bool visits = judges && execution->options.visit;
    if (visits)
        workers = DQ_MIN(workers, DQ_MAX(execution->options.visitors, 1));
    struct pass pass = {.plan = plan,
                        .source = setting->source,
                        .needed = needed,
                        .pieces = pieces,
                        .piece_starts = setting->piece_starts,
                        .workers = workers,
                        .takes_turns = visits || folds,
                        .progress = setting->spill.progress,
                        .visit = judges ? judge_chunk : survey_chunk,
                        .context = execution};
    DQ_TRY(pass_run(&pass, err));
    return setting->piece_starts ? DQ_OK : sum_piece_rows(execution, err);
}

static void expect_pieces(const struct execution *execution, size_t count)
{
    if (execution->setting.spill.progress)
        atomic_fetch_add(&execution->setting.spill.progress->total, (int64_t)count);
}

/* Flags the pieces that some task surveyed on a way that it has left, and returns their number. */
static size_t find_owed_pieces(struct execution *execution, bool *owed)
{
    size_t n_pieces = execution->setting.source->n_pieces;
    memset(owed, 0, n_pieces);
    for (struct task *task = execution->tasks; task < execution->tasks + execution->n_tasks;
         task++) {
        if (!takes_part(task, PASS_SURVEY_AGAIN))
            continue;
        shuffle_keep_pieces(&task->records, task->piece_ways, task->way);
        for (size_t i = 0; i < n_pieces; i++)
            owed[i] |= task_awaits_piece(task, i);
    }
    return mask_count((const uint8_t *)owed, n_pieces);
}

static dq_status survey_source(struct execution *execution, struct dq_error *err)
{
    bool *owed = ARENA_RAW(&execution->arena, bool, execution->setting.source->n_pieces);
    if (!owed)
        return dq_no_memory(err);
    expect_pieces(execution, execution->setting.source->n_pieces);
    DQ_TRY(run_pass(execution, PASS_SURVEY, NULL, err));
    for (size_t count; (count = find_owed_pieces(execution, owed)) > 0;) {
        expect_pieces(execution, count);
        DQ_TRY(run_pass(execution, PASS_SURVEY_AGAIN, owed, err));
    }
    return DQ_OK;
}

static dq_status resolve_tasks(struct execution *execution, struct dq_error *err)
{
    for (size_t i = 0; i < execution->n_tasks; i++) {
        struct task *task = &execution->tasks[i];
        if (task_is_live(task) && task->ops->resolve)
            DQ_TRY(task_absorb(task, 0, task->ops->resolve(task, err), err));
        shuffle_free(&task->records);
    }
    return DQ_OK;
}

static dq_status merge_judges(struct execution *execution, struct dq_error *err)
{
    struct judge *first = execution->judges;
    for (size_t i = 1; i < execution->setting.spill.workers; i++) {
        struct judge *other = &execution->judges[i];
        DQ_TRY(tally_merge(&first->tally, &other->tally, err));
        if (other->evidence)
            DQ_TRY(evidence_merge(first->evidence, other->evidence, err));
    }
    return DQ_OK;
}

dq_status execution_read(struct execution *execution, struct dq_error *err)
{
    const struct task_setting *setting = &execution->setting;
    bool counts = shaping_uses_row_number(setting->plan), surveys = false;
    if (counts && execution->is_share)
        return dq_fail(err, "a column that is parsed with row_number() cannot be distributed");
    expect_pieces(execution, setting->source->n_pieces);
    for (size_t i = 0; i < execution->n_tasks; i++) {
        struct task *task = &execution->tasks[i];
        if (task_is_live(task) && task->ops->prepare)
            DQ_TRY(task_absorb(task, 0, task->ops->prepare(task, err), err));
        counts |= task_is_live(task) && rule_uses_row_number(task->rule);
        surveys |= takes_part(task, PASS_SURVEY);
    }
    expect_pieces(execution, counts ? setting->source->n_pieces : 0);
    if (counts)
        DQ_TRY(run_pass(execution, PASS_COUNT, NULL, err));
    if (surveys)
        DQ_TRY(survey_source(execution, err));
    DQ_TRY(resolve_tasks(execution, err));
    DQ_TRY(run_pass(execution, PASS_JUDGE, NULL, err));
    return merge_judges(execution, err);
}
