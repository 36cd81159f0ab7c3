#include "engine/execute/pass.h"

#include <stdlib.h>

#include "engine/execute/shape.h"

struct pass_worker {
    struct shaper shaper;
    struct evaluator *evaluator;
    struct arena arena;
};

struct crew {
    const struct pass *pass;
    struct pass_worker *workers;
    struct turns turns;
};

static dq_status start_worker(const struct pass *pass, struct pass_worker *worker,
                              struct dq_error *err)
{
    worker->evaluator = evaluator_new();
    if (!worker->evaluator)
        return dq_no_memory(err);
    return shaper_open(&worker->shaper, pass->plan, pass->source, pass->needed, err);
}

static dq_status read_piece(const struct crew *crew, size_t number, struct turn turn,
                            struct dq_error *err)
{
    size_t piece = turn.item;
    const struct pass *pass = crew->pass;
    struct pass_worker *worker = &crew->workers[number];
    if (!worker->evaluator)
        DQ_TRY(start_worker(pass, worker, err));
    DQ_TRY(pass->source->ops->seek(worker->shaper.cursor, piece, err));
    struct chunk chunk = {.worker = number,
                          .piece = piece,
                          .row_number = pass->piece_starts ? pass->piece_starts[piece] : 0,
                          .evaluator = worker->evaluator,
                          .arena = &worker->arena,
                          .turn = turn};
    do {
        chunk.first_row += (int64_t)chunk.batch.rows;
        chunk.row_number += (int64_t)chunk.batch.rows;
        arena_reset(&worker->arena);
        evaluator_reset(worker->evaluator);
        DQ_TRY(progress_check(pass->progress, err));
        DQ_TRY(shaper_next(&worker->shaper, chunk.row_number, &chunk.batch, err));
        DQ_TRY(pass->visit(pass->context, &chunk, err));
    } while (chunk.batch.rows > 0);
    if (pass->progress)
        atomic_fetch_add(&pass->progress->done, 1);
    return DQ_OK;
}

static dq_status take_piece(void *context, size_t number, size_t piece, struct dq_error *err)
{
    struct crew *crew = context;
    struct turn turn = {crew->pass->takes_turns ? &crew->turns : NULL, piece};
    bool is_read = !crew->pass->pieces || crew->pass->pieces[piece];
    return turn_end(turn, is_read ? read_piece(crew, number, turn, err) : DQ_OK, err);
}

dq_status pass_run(const struct pass *pass, struct dq_error *err)
{
    struct crew crew = {pass, calloc(pass->workers, sizeof *crew.workers), TURNS_INITIALIZER};
    if (!crew.workers)
        return dq_no_memory(err);
    dq_status rc = parallel_for(pass->source->n_pieces, pass->workers, take_piece, &crew, err);
    for (size_t i = 0; i < pass->workers; i++) {
        shaper_close(&crew.workers[i].shaper);
        if (crew.workers[i].evaluator)
            evaluator_free(crew.workers[i].evaluator);
        arena_free(&crew.workers[i].arena);
    }
    free(crew.workers);
    return rc;
}

const uint8_t *masks_and(const uint8_t *a, const uint8_t *b, size_t rows, uint8_t *space)
{
    if (!a || !b)
        return a ? a : b;
    for (size_t i = 0; i < rows; i++)
        space[i] = a[i] & b[i];
    return space;
}

dq_status chunk_where(const struct chunk *chunk, const struct expr *condition,
                      const uint8_t *within, const uint8_t **out, struct dq_error *err)
{
    size_t rows = chunk->batch.rows;
    struct expr_input input = chunk_input(chunk, within);
    struct vector result;
    DQ_TRY(expr_evaluate(condition, &input, chunk->evaluator, &result, err));
    uint8_t *mask = ARENA_RAW(chunk->arena, uint8_t, rows);
    if (!mask)
        return dq_no_memory(err);
    memcpy(mask, result.type->id == TYPE_BOOLEAN ? result.booleans : result.valid, rows);
    masks_and(mask, result.valid, rows, mask);
    *out = masks_and(mask, within, rows, mask);
    return DQ_OK;
}
