/* pandera's built-in checks, and the error texts by which pandera names them. */
#pragma once

#include "model/base/json.h"

enum pandera_arguments {
    PANDERA_VALUE,  /* greater_than(0): as str() prints it, so text has no quotes */
    PANDERA_RANGE,  /* in_range(0, 1): two such values */
    PANDERA_LIST,   /* isin(['a', 'b']) */
    PANDERA_TEXT,   /* str_startswith('in/'): quoted, with nothing escaped */
    PANDERA_REGEX,  /* the same */
    PANDERA_LENGTH, /* str_length(3) or str_length(None, 4) */
};

struct pandera_check {
    const char *name, *alias;
    enum pandera_arguments arguments;
    const char *params[5]; /* the one that a lone argument gives comes first; ends with NULL */
    bool is_negative;      /* a null passes it under pandas' `ignore_na: false` */
};

extern const struct pandera_check pandera_checks[]; /* ends with a NULL name */

/* By name or alias; NULL if there is none. */
const struct pandera_check *pandera_check_find(struct bytes name);

/* The error text. `params` holds native values; `type` is the column's native type, or NULL. */
void pandera_check_format(struct buffer *out, const struct pandera_check *check,
                          const json_t *params, const char *type);
