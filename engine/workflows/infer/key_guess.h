/* Which columns would be a table's key if no row repeated them, and not just unique by chance. */
#pragma once

#include "model/base/json.h"
#include "model/schema/type.h"

struct key_column {
    const char *name;
    struct type type;
    const json_t *min, *max; /* NULL if they are withheld */
    int64_t distinct;        /* perhaps an estimate */
    bool is_unfit;           /* it has a null, or prose */
    bool may_be_unique;
};

struct key_evidence {
    const struct key_column *columns;
    size_t n_columns;
    int64_t rows;   /* of the table that the columns describe */
    int64_t tables; /* how many like it there are */
};

enum { KEY_GUESS_LIMIT = 8, KEY_WIDTH_LIMIT = 2 };

struct key_guesses {
    struct key_guess {
        size_t columns[KEY_WIDTH_LIMIT], width;
    } items[KEY_GUESS_LIMIT]; /* the likeliest first, so single columns before pairs */
    size_t count;
};

/* The caller has yet to show that they are unique. */
struct key_guesses keys_guess(const struct key_evidence *evidence);

/* The names of a guess's columns, owned by the caller; NULL if memory runs out. */
json_t *key_guess_names(const struct key_evidence *evidence, const struct key_guess *guess);

/* id, order_id, Order ID, orderId; not paid. */
bool is_named_as_key(const char *name);
