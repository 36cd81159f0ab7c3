/* The columns that carry supplied verdicts: they travel with the data, but are no part of it. */
#pragma once

#include "model/base/json.h"

/* `supplied` is as in struct plan_options. */
static inline bool holds_verdicts(const json_t *supplied, const char *column)
{
    const char *id = NULL;
    json_t *verdict = NULL;
    json_object_foreach ((json_t *)supplied, id, verdict) {
        if (json_is_word(json_member(verdict, "column"), column))
            return true;
    }
    return false;
}
