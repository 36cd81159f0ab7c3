#include "engine/rules/plan.h"

#include <ctype.h>

struct tag {
    struct bytes key, value;
};

static struct tag tag_at(const json_t *tags, size_t position)
{
    const char *text = dq_json_text(json_array_get(tags, position));
    const char *colon = text ? strchr(text, ':') : NULL;
    if (!colon)
        return (struct tag){bytes_of(""), bytes_of("")};
    return (struct tag){bytes_trim((struct bytes){text, colon - text}),
                        bytes_trim(bytes_of(colon + 1))};
}

dq_status tags_check(const json_t *tags, struct dq_error *err)
{
    for (size_t i = 0; i < json_array_size(tags); i++) {
        struct tag tag = tag_at(tags, i);
        const char *text = dq_json_text(json_array_get(tags, i));
        if (tag.key.size == 0 || tag.value.size == 0)
            return dq_fail(err, "the tag '%s' is not written key:value", text ? text : "");
    }
    return DQ_OK;
}

static bool tags_hold(const json_t *tags, struct tag wanted)
{
    for (size_t i = 0; i < json_array_size(tags); i++) {
        struct tag tag = tag_at(tags, i);
        if (bytes_equal(tag.key, wanted.key) && bytes_equal(tag.value, wanted.value))
            return true;
    }
    return false;
}

bool tags_select(const json_t *wanted, bool all, const json_t *tags)
{
    size_t held = 0;
    for (size_t i = 0; i < json_array_size(wanted); i++)
        held += tags_hold(tags, tag_at(wanted, i));
    return all ? held == json_array_size(wanted) : held > 0;
}
