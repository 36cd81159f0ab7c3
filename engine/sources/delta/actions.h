/* The actions in one file of a Delta log, be it JSON or Parquet, as far as a reader needs them. */
#pragma once

#include "engine/io/blob.h"
#include "model/base/json.h"

enum action_kind {
    ACTION_ADD,
    ACTION_REMOVE,
    ACTION_METADATA,
    ACTION_PROTOCOL,
    ACTION_SIDECAR,
    ACTION_KINDS
};

/* `action` is an object as a commit writes it. The visitor may take a reference to it. */
typedef dq_status action_visitor(void *context, enum action_kind kind, json_t *action,
                                 struct dq_error *err);

struct action_reading {
    bool is_checkpoint; /* its removals are then passed over, and else its sidecars */
    struct progress *progress;
    action_visitor *visit;
    void *context;
};

/* In the file's order, holding one batch of it at a time. Its name tells its format. */
DQ_CHECKED dq_status actions_read(const struct blob *blob, const struct action_reading *reading,
                                  struct dq_error *err);
