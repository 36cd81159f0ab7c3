/* What the second version of a history adds to the first. */
#include "db/migrations.h"

dq_status migrate_to_2(struct history *history, struct dq_error *err)
{
    return evidence_rekey(history, err);
}
