/* The newest row for each key. Null equals null in a key; a null is newer than any value, and of
 * equally new rows the last one wins. */
#pragma once

#include "engine/execute/keys/key_table.h"
#include "engine/execute/pass.h"
#include "engine/execute/shuffle.h"

struct latest {
    const size_t *key; /* positions among a chunk's columns */
    size_t n_key, by;
    /* Private. */
    struct spill spill;
    struct shuffle records;
    struct key_table keys; /* each one's value is the place of its leader in `leaders` */
    struct buffer leaders;
};

/* Whether values of the type have an order. */
bool latest_can_order(const struct type *type);

/* Call latest_close afterwards, whatever happens. */
DQ_CHECKED dq_status latest_open(struct latest *latest, size_t memory, struct progress *progress,
                                 struct dq_error *err);
void latest_close(struct latest *latest);

/* Takes every chunk of a pass with one worker. `rows` is 1 for those that compete. */
DQ_CHECKED dq_status latest_add(struct latest *latest, const struct chunk *chunk,
                                const uint8_t *rows, struct dq_error *err);

typedef void winner_visitor(void *context, size_t piece, int64_t row);

DQ_CHECKED dq_status latest_visit_winners(struct latest *latest, winner_visitor *visit,
                                          void *context, struct dq_error *err);
