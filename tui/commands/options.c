/* Reading the options of a checked invocation. */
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

dq_status option_request(const struct invocation *call, struct request *out, struct dq_error *err)
{
    *out = (struct request){0};
    for (const struct request_option *option = request_options; option->key; option++) {
        if (option->flag && option->group & call->command->request_options)
            DQ_TRY(
                option_read_words(call->arena, option, option_list(call, option->flag), out, err));
    }
    return request_check(out, err);
}
