/* A frame that failed, kept as a file so that it can be validated again without its process. */
#pragma once

#include "engine/run/validate.h"

/* Call it after validation_execute. If a rule failed, writes the frame as Parquet at `path` and
 * makes that the run's source, if it fails there too. A frame with a sensitive column is not
 * written. That, and a file that cannot be written, leave a note: neither costs the run. */
DQ_CHECKED dq_status quarantine_if_failed(struct validation *validation, const char *path,
                                          struct dq_error *err);
