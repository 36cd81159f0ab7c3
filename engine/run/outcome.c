#include "engine/run/outcome.h"

dq_status outcome_report(const struct run_listener *listener, struct run_outcome outcome,
                         struct run *run, dq_status rc, struct dq_error *err)
{
    struct dq_error failure;
    if (rc != DQ_OK) {
        failure = *err;
        outcome.failure = failure.message;
    }
    outcome.run = run;
    if (rc != DQ_CANCELLED && rc != DQ_NO_MEMORY && (run || outcome.failure))
        rc = listener->hear(listener->context, &outcome, err);
    run_free(run);
    return rc;
}

struct dq_error outcome_describe_failure(const struct run_outcome *outcome)
{
    struct dq_error line;
    dq_error_set(&line, "%s%s%s: %s", outcome->asset, outcome->partition ? " " : "",
                 outcome->partition ? outcome->partition : "", outcome->failure);
    return line;
}
