/* A schema file as its author laid it out, in any dialect. */
#pragma once

#include "model/base/json.h"

/* The line, from 1, on which the rule with this id is written; else that of its column; else 0. An
 * id of "COLUMN|" asks for the column. It goes by names alone, so an odd layout may mislead it. */
size_t schema_text_find(struct bytes text, const char *rule);

/* Appends `text`, a native schema in valid JSON, with `checks`, which are objects, last among its
 * frame's, and all else as it was. */
void schema_text_add_checks(struct buffer *out, struct bytes text, const json_t *checks);
