/* Where a finished run goes: to an outbox, a history, or both. */
#include "engine/run/validate.h"

#include "engine/io/files.h"
#include "engine/run/outbox/run_file.h"

/* A run file shows rows of its source. A frame or a pipe has no mode to go by, and a source that is
 * not there has shown none. */
static dq_status find_audience(const struct request *request, const struct run_context *context,
                               const struct run *run, struct audience *out, struct dq_error *err)
{
    struct source_request source = validate_source_request(request, context);
    *out = (struct audience){.kind = AUDIENCE_ALL};
    if (!run->source.paths || (!run->source.hash && path_is_gone(request->source.paths[0])))
        return DQ_OK;
    dq_status rc = source_audience(&source, out, err);
    if (rc != DQ_OK)
        *out = (struct audience){.kind = AUDIENCE_OWNER};
    return rc == DQ_INVALID || rc == DQ_IO ? DQ_OK : rc;
}

static dq_status put_file(const struct request *request, const struct run_context *context,
                          const struct run *run, const struct blob *file, struct dq_error *err)
{
    struct audience audience = {.kind = AUDIENCE_ALL};
    if (!path_is_url(file->name)) {
        /* The folder is for other writers too, and its names say nothing. */
        DQ_TRY(path_make_folders(file->name, audience, err));
        DQ_TRY(find_audience(request, context, run, &audience, err));
    }
    struct arena arena = {0};
    struct vfs *vfs = vfs_new(&arena, context->vfs, context->progress);
    dq_status rc = vfs ? vfs_write(vfs, file->name, file, audience, err) : dq_no_memory(err);
    arena_free(&arena);
    return rc;
}

static dq_status name_file(const char *outbox, struct run *run, const struct run_file_id *id,
                           const char **out, struct dq_error *err)
{
    if (!*outbox)
        return dq_fail(err, "the option 'outbox' names no folder");
    const char *name = run_file_name(&run->arena, run, id);
    return name ? path_absolute(&run->arena, outbox, name, out, err) : dq_no_memory(err);
}

static dq_status post(const struct request *request, const struct run_context *context,
                      struct parcel parcel, struct dq_error *err)
{
    struct run *run = parcel.run;
    struct buffer contents = {0};
    struct run_file_id id;
    const char *path = NULL;
    dq_status rc = run_file_write(parcel, &contents, &id, err);
    if (rc == DQ_OK)
        rc = name_file(context->outbox, run, &id, &path, err);
    struct blob file = blob_of_bytes(buffer_bytes(&contents), path);
    if (rc == DQ_OK)
        rc = put_file(request, context, run, &file, err);
    buffer_free(&contents);
    DQ_TRY(rc);
    if (!(path = url_concealed(&run->arena, path)))
        return dq_no_memory(err);
    return dq_json_put(run->extra, "outbox",
                       json_pack("{ss so}", "id", id.text, "file", dq_json_from_text(path)), err);
}

/* Adds a later failure to the status so far, `rc`. */
static dq_status add_failure(dq_status rc, dq_status later, const char *what,
                             struct dq_error *cause, struct dq_error *err)
{
    if (later == DQ_OK)
        return rc;
    dq_error_prefix(cause, "%s%s%s", rc == DQ_OK ? "" : err->message, rc == DQ_OK ? "" : "; and ",
                    what);
    *err = *cause;
    return later;
}

dq_status validate_record(const struct request *request, const struct run_context *context,
                          struct run *run, dq_status rc, struct dq_error *err)
{
    if (!run)
        return rc;
    /* A run that could not judge everything is no reason to give up the ones that did. */
    bool replace = request->replace && rc == DQ_OK && run->status != RUN_INCOMPLETE;
    struct dq_error cause;
    if (context->outbox)
        rc = add_failure(rc, post(request, context, (struct parcel){run, replace}, &cause),
                         "the run was not written to the outbox", &cause, err);
    if (context->history)
        rc = add_failure(rc, history_record(context->history, run, replace, &cause),
                         "the run was not recorded", &cause, err);
    return rc;
}

dq_status validate(const struct request *request, const struct run_context *context,
                   struct run **out, struct dq_error *err)
{
    dq_status rc = validate_unrecorded(request, context, out, err);
    return validate_record(request, context, *out, rc, err);
}
