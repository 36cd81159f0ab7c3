#include "engine/batch/source.h"

#include <stdlib.h>

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->ops && source->ops->close)
        source->ops->close(source);
    arena_free(&source->arena);
    free(source);
}
