/* YAML as PyYAML's safe loader reads it, since that is what reads and writes pandera's files. */
#pragma once

#include "model/base/json.h"

/* What aliases may add to a document, counting a node and a byte of text as one each. */
enum { YAML_ALIAS_LIMIT = 16 << 20 };

/* Parses one document. Keys, dates and times are text, a `!!set` is an array, and numbers are exact
 * as in json_parse. An alias shares its anchor's value, so the result must not be changed. The
 * message starts "line L, column C". The caller owns `*out`. */
DQ_CHECKED dq_status yaml_parse(struct bytes text, json_t **out, struct dq_error *err);
