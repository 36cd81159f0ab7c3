/* Reading the options of a checked invocation. */
#include <ctype.h>

#include "tui/commands/command.h"

const json_t *option_list(const struct invocation *call, const char *name)
{
    return json_object_get(call->options, name);
}

const char *option_text(const struct invocation *call, const char *name)
{
    return dq_json_raw(json_array_get(option_list(call, name), 0));
}

bool option_given(const struct invocation *call, const char *name)
{
    return option_list(call, name) != NULL;
}

bool format_is(const struct invocation *call, const char *format)
{
    return strcmp(call->format, format) == 0;
}

dq_status option_count(const struct invocation *call, const char *name, int64_t *out,
                       struct dq_error *err)
{
    const char *text = option_text(call, name);
    if (text && (!parse_int64(bytes_of(text), out) || *out < 0))
        return dq_fail(err, "--%s takes a whole number, not '%s'", name, text);
    return DQ_OK;
}

/* The bytes in one "", "K", "MB", "GiB" and so on; 0 for anything else. */
static double unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((uint8_t)*unit)) : NULL;
    if (prefix)
        unit += unit[1] == 'i' ? 2 : 1;
    if (*unit && strcasecmp(unit, "B") != 0)
        return 0;
    return prefix ? (double)(UINT64_C(1024) << 10 * (prefix - prefixes)) : 1;
}

static dq_status option_size(const struct invocation *call, const char *name, size_t *out,
                             struct dq_error *err)
{
    const char *text = option_text(call, name);
    if (!text)
        return DQ_OK;
    struct bytes number = {text, strspn(text, "0123456789.")};
    double size = 0;
    size = parse_double(number, &size) ? size * unit_size(text + number.size) : 0;
    if (size < 1 || size > (double)(SIZE_MAX / 4))
        return dq_fail(err, "--%s takes a size such as 512M or 2G, not '%s'", name, text);
    *out = (size_t)size;
    return DQ_OK;
}

dq_status option_resources(const struct invocation *call, struct execute_options *out,
                           struct dq_error *err)
{
    int64_t threads = 0;
    DQ_TRY(option_count(call, "threads", &threads, err));
    out->threads = (size_t)threads;
    out->progress = call->progress;
    return option_size(call, "memory", &out->memory, err);
}

dq_status option_labels(const struct invocation *call, struct arena *arena, const json_t **out,
                        struct dq_error *err)
{
    const json_t *given = option_list(call, "label");
    json_t *labels = arena_keep(arena, json_object());
    *out = labels;
    for (size_t i = 0; labels && i < json_array_size(given); i++) {
        const char *label = dq_json_raw(json_array_get(given, i));
        size_t key_size = strcspn(label, "=");
        if (key_size == 0 || !label[key_size])
            return dq_fail(err, "--label takes KEY=VALUE, not '%s'", label);
        const json_t *key = arena_keep(arena, dq_json_from_bytes((struct bytes){label, key_size}));
        if (json_object_set_new(labels, dq_json_text(key),
                                dq_json_from_text(label + key_size + 1)) != 0)
            return dq_no_memory(err);
    }
    return labels ? DQ_OK : dq_no_memory(err);
}
