/* Tags are texts "key:value". Spaces around either side mean nothing; case counts. */
#pragma once

#include "model/base/json.h"

/* `tags` is a list of texts, or NULL. */
DQ_CHECKED dq_status tags_check(const json_t *tags, struct dq_error *err);

/* Whether `tags` hold any, or all, of `wanted`. */
bool tags_select(const json_t *wanted, bool all, const json_t *tags);
