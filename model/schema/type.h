/* Logical types, as polars names them, and the few ways in which their values are stored. */
#pragma once

#include "model/base/arena.h"
#include "model/base/calendar.h"

enum type_id {
    TYPE_ANY, /* in a schema: no type is declared */
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_INT8,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_UINT8,
    TYPE_UINT16,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_INTEGER, /* in a schema: any width; in an expression: an exact integer of 128 bits */
    TYPE_FLOAT16,
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_FLOAT, /* in a schema: any width */
    TYPE_DECIMAL,
    TYPE_STRING,
    TYPE_CATEGORICAL,
    TYPE_ENUM,
    TYPE_BINARY,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_DATETIME,
    TYPE_DURATION,
    TYPE_LIST, /* a map is a list of key and value structs */
    TYPE_ARRAY,
    TYPE_STRUCT,
};

enum storage {
    STORAGE_NONE,    /* Null, Any */
    STORAGE_BOOLEAN, /* a byte, 0 or 1 */
    STORAGE_INT,     /* int64: integers, Date (days), Time (ns), Datetime and Duration (ticks) */
    STORAGE_WIDE,    /* wide_int: UInt64, Integer, Decimal (its digits) */
    STORAGE_REAL,    /* double: every float, widened exactly */
    STORAGE_BYTES,   /* struct bytes: String, Categorical and Enum (valid UTF-8), Binary */
    STORAGE_LIST,    /* List, Array */
    STORAGE_STRUCT,
};

enum { TYPE_DEPTH_LIMIT = 64, SCALE_ANY = -1 };

/* Copied by value; what it points to belongs to the arena that it was made in. */
struct type {
    enum type_id id;
    enum time_unit unit;           /* Datetime, Duration; UNIT_ANY also takes any zone */
    const char *zone;              /* Datetime: NULL if naive, else ticks count in UTC; "*": any */
    int precision, scale;          /* Decimal; in a schema 0 and SCALE_ANY take any */
    const char *const *categories; /* Enum */
    size_t n_categories;
    size_t width;               /* Array */
    const struct field *fields; /* Struct: its fields; List, Array: the element. None: any */
    size_t n_fields;
    bool may_be_naive; /* a stored Datetime in UTC that other readers take for a naive one */
};

struct field {
    const char *name;
    struct type type;
};

enum storage type_storage(const struct type *type);
bool type_is_integer(const struct type *type);
bool type_is_float(const struct type *type);
bool type_is_numeric(const struct type *type); /* integer, float or Decimal */
bool type_is_text(const struct type *type);    /* String, Categorical or Enum */
bool type_is_temporal(const struct type *type);
bool type_has_date(const struct type *type); /* Date or Datetime */

/* The least and greatest value of an integer type. */
void type_integer_range(const struct type *type, wide_int *least, wide_int *greatest);

bool type_equal(const struct type *a, const struct type *b);

/* Whether a column stored as `actual` meets `declared` without a cast. */
bool type_accepts(const struct type *declared, const struct type *actual);

/* `actual`, which `declared` accepts, without the zones that `declared` does not have. */
DQ_CHECKED dq_status type_as_accepted(struct arena *arena, const struct type *declared,
                                      const struct type *actual, struct type *out,
                                      struct dq_error *err);

/* Whether it, or any type inside it, `may_be_naive`. */
bool type_may_be_naive(const struct type *type);

/* The type that a value is read or cast as: Integer is Int64, Float is Float64, and so on. */
DQ_CHECKED dq_status type_concrete(struct arena *arena, const struct type *declared,
                                   struct type *out, struct dq_error *err);

/* The name without parameters: "Datetime". */
const char *type_name(enum type_id id);

/* As polars prints it: Datetime(time_unit='us', time_zone='UTC'). */
void type_format(struct buffer *out, const struct type *type);
const char *type_text(struct arena *arena, const struct type *type); /* NULL: out of memory */

/* --- A type that outlives the schema or source that it came from. */

DQ_CHECKED dq_status type_copy(struct arena *arena, const struct type *type, struct type *out,
                               struct dq_error *err);

/* --- Types as polars prints them, with or without keywords: docs/schema.md. */

/* Reads the type that starts `*text` and moves past it. What `*out` points to is in `arena`. An
 * unknown name is refused with the nearest one. */
DQ_CHECKED dq_status type_take(struct arena *arena, struct bytes *text, struct type *out,
                               struct dq_error *err);

/* The same for text that holds one type and nothing else. */
DQ_CHECKED dq_status type_parse(struct arena *arena, const char *text, struct type *out,
                                struct dq_error *err);
