#include "engine/sources/delta/paths.h"

#include <strings.h>

#include "model/base/encodings.h"
#include "model/base/url.h"

/* Of "s3://bucket"; 0 on this machine. */
static size_t home_size(const char *root)
{
    size_t scheme = url_scheme_size(root);
    return scheme ? scheme + strcspn(root + scheme, "/") : 0;
}

static bool has_scheme(const char *uri)
{
    size_t size = 0;
    while (isalnum((uint8_t)uri[size]) || (uri[size] && strchr("+-.", uri[size])))
        size++;
    return isalpha((uint8_t)*uri) && uri[size] == ':' && uri[size + 1] == '/';
}

/* file:/a, file:///a and file://localhost/a are /a. */
static const char *skip_this_machine(const char *uri)
{
    static const char *const starts[] = {"file://localhost/", "file:///", "file:/"};
    for (size_t i = 0; i < DQ_COUNT(starts); i++) {
        size_t size = strlen(starts[i]);
        if (strncasecmp(uri, starts[i], size) == 0 && uri[size] != '/')
            return uri + size - 1;
    }
    return uri;
}

void delta_path_resolve(struct buffer *out, const char *root, const char *uri)
{
    if (url_has_scheme(uri, URL_S3) && url_has_scheme(root, URL_S3)) {
        buffer_append(out, root, url_scheme_size(root));
        uri += url_scheme_size(uri);
    } else if (has_scheme(uri)) {
        uri = skip_this_machine(uri);
    } else if (*uri == '/') {
        buffer_append(out, root, home_size(root));
    } else {
        buffer_printf(out, "%s/", root);
        uri += strncmp(uri, "./", 2) == 0 ? 2 : 0;
    }
    for (char byte = 0; *uri; buffer_putc(out, byte))
        uri += percent_decode_one(uri, &byte);
}

dq_status delta_path_check(const char *root, const char *path, struct dq_error *err)
{
    size_t home = home_size(root);
    /* Where the bucket is a part of the address's path, .. would lead to another. */
    if (strncmp(path, root, home) == 0 && path[home] == '/' && !(home && strstr(path, "/../")))
        return DQ_OK;
    return dq_fail(err, "%s: the log names a file that is not %s, which dqview does not follow: %s",
                   root, home ? "in the table's bucket" : "on this machine", path);
}

const char *delta_path_inside(const char *root, const char *path)
{
    size_t size = strlen(root);
    return strncmp(path, root, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}
