/* Gathering the changes between two schemas. Private to schema_diff*.c. */
#pragma once

#include "model/schema/schema_diff.h"

/* Running out of memory sets `changes.failed`, so there is one check, at the end. */
struct differ {
    const struct schema *before, *after;
    struct arena *arena;
    struct buffer changes;
    const char *column, *rule; /* of the changes that are being added */
};

/* Copies the texts. Equal ones are no change. */
void differ_add(struct differ *differ, const char *what, const char *before, const char *after,
                enum strictness strictness);

/* The same for values, which it writes as literals; NULL is written "none". */
void differ_add_values(struct differ *differ, const char *what, const json_t *before,
                       const json_t *after, enum strictness strictness);

/* `if_set` is what turning the flag on does: STRICTNESS_STRICTER, LOOSER or SAME. */
void differ_add_flag(struct differ *differ, const char *what, bool before, bool after,
                     enum strictness if_set);

/* Moves the text into the arena; "" if memory runs out. */
const char *differ_take(struct differ *differ, struct buffer *text);

/* Of two sets, from what each holds of the other, where a larger set is looser. */
enum strictness strictness_of_sets(bool after_holds_before, bool before_holds_after);

/* The checks of the frame, or of a column that is in both schemas. */
void differ_compare_checks(struct differ *differ, const struct schema_check *before,
                           size_t n_before, const struct schema_check *after, size_t n_after);
