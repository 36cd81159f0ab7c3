#include "engine/formats/parquet/arrow_entry.h"

#include "engine/formats/arrow/arrow_types.h"
#include "model/base/encodings.h"

/* A place in the message is its offset, and 0 stands for none. */

static uint32_t load(struct arrow_entry *entry, size_t at, size_t size)
{
    struct bytes rest = buffer_bytes(&entry->message);
    uint32_t value = 0;
    if (!rest.data || !bytes_skip(&rest, at) || !bytes_take(&rest, &value, size))
        entry->damaged = true;
    return value;
}

static size_t follow(struct arrow_entry *entry, size_t at)
{
    return at ? at + load(entry, at, 4) : 0;
}

static size_t find_slot(struct arrow_entry *entry, size_t table, int slot)
{
    if (!table)
        return 0;
    size_t slots = table - (size_t)(int32_t)load(entry, table, 4), at = 4 + 2 * (size_t)slot;
    size_t offset = at < load(entry, slots, 2) ? load(entry, slots + at, 2) : 0;
    return offset ? table + offset : 0;
}

static uint32_t get_number(struct arrow_entry *entry, size_t table, int slot, size_t size,
                           uint32_t if_absent)
{
    size_t at = find_slot(entry, table, slot);
    return at ? load(entry, at, size) : if_absent;
}

static size_t get_object(struct arrow_entry *entry, size_t table, int slot)
{
    return follow(entry, find_slot(entry, table, slot));
}

static struct bytes get_text(struct arrow_entry *entry, size_t table, int slot)
{
    size_t at = get_object(entry, table, slot);
    if (!at)
        return (struct bytes){0};
    size_t size = load(entry, at, 4);
    entry->damaged |= at + 4 + size > entry->message.size;
    return entry->damaged ? (struct bytes){0} : (struct bytes){entry->message.data + at + 4, size};
}

static size_t get_item(struct arrow_entry *entry, size_t table, int slot, size_t index)
{
    size_t list = get_object(entry, table, slot);
    bool exists = list && index < load(entry, list, 4) && !entry->damaged;
    return exists ? follow(entry, list + 4 + 4 * index) : 0;
}

dq_status arrow_entry_open(struct arrow_entry *entry, struct bytes base64,
                           struct arrow_field *schema, struct dq_error *err)
{
    *entry = (struct arrow_entry){0};
    *schema = (struct arrow_field){0};
    if (base64.size == 0)
        return DQ_OK;
    entry->damaged = !base64_decode(&entry->message, base64);
    DQ_TRY(buffer_status(&entry->message, err));
    /* The message follows its length, and since Arrow 0.15 a marker before that. */
    size_t message = follow(entry, load(entry, 0, 4) == UINT32_MAX ? 8 : 4);
    *schema =
        (struct arrow_field){entry, get_object(entry, message, MESSAGE_HEADER), SCHEMA_FIELDS};
    return DQ_OK;
}

struct arrow_field arrow_field_child(struct arrow_field parent, size_t index)
{
    size_t child = get_item(parent.entry, parent.table, parent.children_slot, index);
    return (struct arrow_field){parent.entry, child, FIELD_CHILDREN};
}

struct bytes arrow_field_name(struct arrow_field field)
{
    return get_text(field.entry, field.table, FIELD_NAME);
}

static struct bytes find_enum_values(struct arrow_field field)
{
    size_t pair = 0;
    for (size_t i = 0; (pair = get_item(field.entry, field.table, FIELD_METADATA, i)); i++) {
        if (arrow_is_enum_key(get_text(field.entry, pair, PAIR_KEY)))
            return get_text(field.entry, pair, PAIR_VALUE);
    }
    return (struct bytes){0};
}

/* Arrow counts its units from seconds. */
static enum time_unit get_unit(struct arrow_entry *entry, size_t type, enum time_unit if_absent)
{
    uint32_t unit = get_number(entry, type, 0, 2, if_absent - UNIT_SECOND);
    entry->damaged |= unit > UNIT_NANO - UNIT_SECOND;
    return entry->damaged ? if_absent : (enum time_unit)(UNIT_SECOND + unit);
}

dq_status arrow_field_type(struct arena *arena, struct arrow_field field, struct type *out,
                           struct dq_error *err)
{
    struct arrow_entry *entry = field.entry;
    size_t type = get_object(entry, field.table, FIELD_TYPE);
    *out = (struct type){.id = TYPE_ANY};
    switch (get_number(entry, field.table, FIELD_KIND, 1, 0)) {
    case ARROW_NULL:
        out->id = TYPE_NULL;
        return DQ_OK;
    case ARROW_INT:
        out->id = arrow_integer_type(get_number(entry, type, 0, 4, 0),
                                     get_number(entry, type, 1, 1, false));
        return DQ_OK;
    case ARROW_DATE: /* in milliseconds, unless it says days */
        if (get_number(entry, type, 0, 2, 1) != 0)
            *out = (struct type){.id = TYPE_DATETIME, .unit = UNIT_MILLI};
        return DQ_OK;
    case ARROW_TIMESTAMP:
        return arrow_clock_type(arena, TYPE_DATETIME, get_unit(entry, type, UNIT_SECOND),
                                get_text(entry, type, 1), out, err);
    case ARROW_DURATION:
        *out = (struct type){.id = TYPE_DURATION, .unit = get_unit(entry, type, UNIT_MILLI)};
        return DQ_OK;
    case ARROW_FIXED_LIST:
        *out = (struct type){.id = TYPE_ARRAY, .width = get_number(entry, type, 0, 4, 0)};
        return DQ_OK;
    case ARROW_UTF8:
    case ARROW_LARGE_UTF8:
    case ARROW_UTF8_VIEW:
        if (find_slot(entry, field.table, FIELD_DICTIONARY))
            return arrow_dictionary_type(arena, find_enum_values(field), out, err);
        out->id = TYPE_STRING;
        return DQ_OK;
    default:
        return DQ_OK;
    }
}
