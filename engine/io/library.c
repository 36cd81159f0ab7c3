#include "engine/io/library.h"

#include <dlfcn.h>
#include <string.h>

/* A library that is there but does not load says more than one that is missing. */
static void *open_first(const char *const *files, struct dq_error *cause)
{
    for (const char *const *file = files; *file; file++) {
        void *handle = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
        if (handle)
            return handle;
        const char *why = dlerror();
        if (file == files || (why && !strstr(why, "cannot open shared object file")))
            dq_error_set(cause, "%s", why ? why : *file);
    }
    return NULL;
}

dq_status library_load(const struct library *library, void *out, struct dq_error *err)
{
    struct dq_error cause = {0};
    void *handle = open_first(library->files, &cause);
    for (size_t i = 0; handle && library->functions[i]; i++) {
        void *function = dlsym(handle, library->functions[i]);
        memcpy((char *)out + i * sizeof function, &function, sizeof function);
        if (!function) {
            dq_error_set(&cause, "%s: it lacks %s", library->files[0], library->functions[i]);
            handle = NULL;
        }
    }
    return handle ? DQ_OK : dq_fail(err, "cannot load %s; %s", cause.message, library->advice);
}
