/* Where a finished run goes. */
#include "engine/run/validate.h"

dq_status validate_record(const struct request *request, const struct run_context *context,
                          struct run *run, dq_status rc, struct dq_error *err)
{
    if (!run || !context->history)
        return rc;
    /* A run that could not judge everything is no reason to give up the ones that did. */
    bool replace = request->replace && rc == DQ_OK && run->status != RUN_INCOMPLETE;
    struct dq_error unrecorded;
    dq_status recorded = history_record(context->history, run, replace, &unrecorded);
    if (recorded == DQ_OK)
        return rc;
    dq_error_prefix(&unrecorded, "%s%sthe run was not recorded", rc == DQ_OK ? "" : err->message,
                    rc == DQ_OK ? "" : "; and ");
    *err = unrecorded;
    return recorded;
}

dq_status validate(const struct request *request, const struct run_context *context,
                   struct run **out, struct dq_error *err)
{
    dq_status rc = validate_unrecorded(request, context, out, err);
    return validate_record(request, context, *out, rc, err);
}
