/* A run that another machine wrote to an outbox, as this history takes it. */
#pragma once

#include "engine/run/outbox/run_file.h"
#include "engine/workflows/import/inventory.h"

/* Fills in `parcel->run`, which is new, from the contents of `file`. */
DQ_CHECKED dq_status arrival_read(struct bytes contents, const struct found_file *file,
                                  const struct import_request *request, struct parcel *parcel,
                                  struct dq_error *err);

/* Once it is recorded: a warning if it may hide a failure, or is one that is hidden; else NULL. */
DQ_CHECKED dq_status arrival_remark(struct history *history, const struct found_file *file,
                                    struct run *run, const char **out, struct dq_error *err);
