/* What a run keeps beside its counts: column profiles, sample rows, failing keys, shared causes.
 *
 * Each worker collects its own. Samples keep the smallest hashes of (piece, row), so collectors
 * merge in any order to the same result. */
#pragma once

#include "engine/execute/execute.h"

struct evidence;

/* Borrows its arguments. `watched` may be NULL; `rows` is the source's, negative if unknown. */
DQ_CHECKED dq_status evidence_new(const struct plan *plan, const struct key_set *watched,
                                  int64_t rows, struct evidence **out, struct dq_error *err);
void evidence_free(struct evidence *evidence);

/* Before any batch: also finds what became of the failing keys of `previous`, which may be NULL. */
DQ_CHECKED dq_status evidence_follow(struct evidence *evidence, const struct run *previous,
                                     struct dq_error *err);

DQ_CHECKED dq_status evidence_observe(struct evidence *evidence, const struct judged_batch *judged,
                                      struct dq_error *err);

/* `from` is then good only for evidence_free. */
DQ_CHECKED dq_status evidence_merge(struct evidence *into, struct evidence *from,
                                    struct dq_error *err);

/* The same merge between processes that hold equal plans. Reading moves `*saved` past it. */
void evidence_save(struct buffer *out, struct evidence *evidence);
DQ_CHECKED dq_status evidence_merge_saved(struct evidence *into, struct bytes *saved,
                                          struct dq_error *err);

/* Fills in the run's columns, measures, key and gone, and its rules' causes, losses and evidence.
 * `run->rules` are final and in the plan's order. Afterwards it can only be freed. */
DQ_CHECKED dq_status evidence_finish(struct evidence *evidence, struct run *run,
                                     struct dq_error *err);

/* The plan's primary key as `struct run` names it; `*out` is NULL if there is none. */
DQ_CHECKED dq_status evidence_key(struct arena *arena, const struct plan *plan, json_t **out,
                                  struct dq_error *err);
