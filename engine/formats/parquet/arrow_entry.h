/* The footer's ARROW:schema entry: an Arrow schema message, as a FlatBuffer in base64. Time zones,
 * Duration, Array, Enum and Categorical are recorded nowhere else. */
#pragma once

#include "model/schema/type.h"

/* The members of Arrow's union Type. */
enum arrow_kind {
    ARROW_NULL = 1,
    ARROW_INT,
    ARROW_FLOAT,
    ARROW_BINARY,
    ARROW_UTF8,
    ARROW_BOOL,
    ARROW_DECIMAL,
    ARROW_DATE,
    ARROW_TIME,
    ARROW_TIMESTAMP,
    ARROW_LIST = 12,
    ARROW_STRUCT,
    ARROW_FIXED_LIST = 16,
    ARROW_DURATION = 18,
    ARROW_LARGE_UTF8 = 20,
    ARROW_UTF8_VIEW = 24,
};

/* The slots of Arrow's tables. */
enum { MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER };
enum { SCHEMA_FIELDS = 1 };
enum {
    FIELD_NAME,
    FIELD_NULLABLE,
    FIELD_KIND,
    FIELD_TYPE,
    FIELD_DICTIONARY,
    FIELD_CHILDREN,
    FIELD_METADATA,
};
enum { PAIR_KEY, PAIR_VALUE };

struct arrow_entry {
    struct buffer message;
    bool damaged; /* set by any look outside the message */
};

/* The schema or one of its fields. A zeroed one has no children and no type. */
struct arrow_field {
    struct arrow_entry *entry;
    size_t table;
    int children_slot;
};

/* The caller frees `entry->message`. */
DQ_CHECKED dq_status arrow_entry_open(struct arrow_entry *entry, struct bytes base64,
                                      struct arrow_field *schema, struct dq_error *err);

struct arrow_field arrow_field_child(struct arrow_field parent, size_t index);
struct bytes arrow_field_name(struct arrow_field field);

/* The field's type without its children, or Any where Parquet's own types say it all. */
DQ_CHECKED dq_status arrow_field_type(struct arena *arena, struct arrow_field field,
                                      struct type *out, struct dq_error *err);
