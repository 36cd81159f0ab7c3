#include "engine/batch/source.h"

#include <stdlib.h>

#include "engine/formats/reader.h"
#include "engine/sources/file_set.h"

dq_status source_open(const struct source_request *request, struct source **out,
                      struct dq_error *err)
{
    *out = NULL;
    if (request->location.stream)
        return arrow_open(request, out, err);
    struct source *files = NULL;
    DQ_TRY(file_set_open(request, &files, err));
    return typed_open(files, request, out, err);
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->ops && source->ops->close)
        source->ops->close(source);
    arena_free(&source->arena);
    free(source);
}
