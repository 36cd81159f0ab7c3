#include "engine/workflows/materialize/materialize.h"

#include "engine/api/handle.h"
#include "engine/formats/arrow/arrow_export.h"

static dq_status open_stored(const void *context, struct arena *arena, struct source **out,
                             struct dq_error *err)
{
    const struct api_call *call = context;
    /* The stream outlives the call, and so must all that its source may borrow. */
    if (!arena_keep(arena, json_incref((json_t *)call->keys)))
        return dq_no_memory(err);
    return stored_asset_open(arena, api_text(call, "project"), api_text(call, "asset"),
                             api_text(call, "partition"), out, err);
}

static dq_status call_load(struct api_call *call, struct dq_error *err)
{
    if (!api_text(call, "project") || !api_text(call, "asset"))
        return dq_fail(err, "the request needs a 'project' and an 'asset'");
    return arrow_export(open_stored, call, call->arguments, err);
}

enum dqview_status dqview_load(struct dqview *handle, const char *request,
                               struct ArrowArrayStream *out)
{
    *out = (struct ArrowArrayStream){0};
    return api_run((struct api_call){.handle = handle, .arguments = out}, request, call_load);
}
