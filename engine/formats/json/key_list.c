#include "engine/formats/json/key_list.h"

dq_status key_list_add(struct key_list *list, struct bytes key, struct dq_error *err)
{
    if (key_list_count(list) == SOURCE_COLUMN_LIMIT)
        return dq_fail(err, "more keys than the limit of %d columns", SOURCE_COLUMN_LIMIT);
    if (!list->numbers && !(list->numbers = json_object()))
        return dq_no_memory(err);
    DQ_TRY(name_put(list->numbers, key, key_list_count(list), err));
    key.data = arena_copy(&list->arena, key.data, key.size);
    if (!key.data)
        return dq_no_memory(err);
    buffer_append(&list->keys, &key, sizeof key);
    return buffer_status(&list->keys, err);
}

void key_list_free(struct key_list *list)
{
    arena_free(&list->arena);
    json_decref(list->numbers);
    buffer_free(&list->keys);
    list->numbers = NULL;
}
