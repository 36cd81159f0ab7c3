#include "db/migrations.h"

dq_status evidence_rekey(struct history *history, struct dq_error *err)
{
    (void)history;
    (void)err;
    return DQ_OK;
}
