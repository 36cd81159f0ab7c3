/* The text of ~/.aws/config and ~/.aws/credentials. */
#pragma once

#include "model/base/json.h"

/* Adds to `sections`, an object of objects of texts. A key that is indented below another is
 * "outer.inner". An error names the line and quotes nothing of it. */
DQ_CHECKED dq_status aws_file_parse(struct bytes text, json_t *sections, struct dq_error *err);
