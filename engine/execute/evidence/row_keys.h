/* Rows' primary keys: reduced to codes while reading, and spelled (model/run/key_set.h) only for
 * the few kept. */
#pragma once

#include "engine/execute/evidence/sample.h"
#include "engine/rules/plan.h"

/* False without a key, and for a sensitive one without a secret. The rest need it to be true. */
bool row_keys_are_kept(const struct plan *plan);

/* Sets `codes[i]` for the row `rows[i]`, or for row i if `rows` is NULL. A code is a hash that
 * lacks its last hash_mix, so keys that end in neighbouring integers have neighbouring codes. */
DQ_CHECKED dq_status row_keys_code(const struct plan *plan, const struct batch *batch,
                                   const uint32_t *rows, size_t count, uint64_t *codes,
                                   struct dq_error *err);

/* The same code, from a key's spelling. */
DQ_CHECKED dq_status row_key_code_spelled(const struct plan *plan, const char *key, uint64_t *code,
                                          struct dq_error *err);

void row_key_pack(struct buffer *out, const struct plan *plan, const struct batch *batch,
                  size_t row);

/* Spells a settled sample of packed keys, in its order, until they take `budget` bytes. */
DQ_CHECKED dq_status row_keys_spell(struct arena *arena, const struct plan *plan,
                                    const struct sample *sample, size_t budget, struct key_set *out,
                                    struct dq_error *err);
