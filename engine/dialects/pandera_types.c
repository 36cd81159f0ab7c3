/* pandas' and polars' dtypes, as pandera writes them, to native types. */
#include "engine/dialects/pandera.h"

#include <ctype.h>

#include "engine/dialects/translate.h"
#include "model/schema/type.h"

#define ARROW_SUFFIX "[pyarrow]"

enum storage_habit { PLAIN, NUMPY_INTEGER, MASKED, OBJECT };

/* A spelling that ends with a bracket is a prefix: list[dict] is any List. */
static const struct dtype {
    const char *spelled, *native;
    enum storage_habit habit;
} dtypes[] = {
    {"int8", "Int8", NUMPY_INTEGER},
    {"int16", "Int16", NUMPY_INTEGER},
    {"int32", "Int32", NUMPY_INTEGER},
    {"int64", "Int64", NUMPY_INTEGER},
    {"int", "Int64", NUMPY_INTEGER},
    {"integer", "Int64", NUMPY_INTEGER},
    {"uint8", "UInt8", NUMPY_INTEGER},
    {"uint16", "UInt16", NUMPY_INTEGER},
    {"uint32", "UInt32", NUMPY_INTEGER},
    {"uint64", "UInt64", NUMPY_INTEGER},
    {"uint", "UInt64", NUMPY_INTEGER},
    {"float16", "Float16", PLAIN},
    {"float32", "Float32", PLAIN},
    {"float64", "Float64", PLAIN},
    {"float", "Float64", PLAIN},
    {"floating", "Float64", PLAIN},
    {"double", "Float64", PLAIN},
    {"halffloat" ARROW_SUFFIX, "Float16", MASKED},
    {"float" ARROW_SUFFIX, "Float32", MASKED},
    {"bool", "Boolean", PLAIN},
    {"boolean", "Boolean", MASKED},
    {"str", "String", PLAIN},
    {"string", "String", PLAIN},
    {"string[", "String", PLAIN},
    {"arrow_string", "String", MASKED},
    {"large_string", "String", MASKED},
    {"category", "Categorical", PLAIN},
    {"categorical", "Categorical", PLAIN},
    {"dictionary<", "Categorical", MASKED},
    {"bytes", "Binary", PLAIN},
    {"binary", "Binary", PLAIN},
    {"large_binary", "Binary", PLAIN},
    {"null", "Null", PLAIN},
    {"date", "Date", PLAIN},
    {"date32[", "Date", MASKED},
    {"date64[", "Date", MASKED},
    {"time", "Time", PLAIN},
    {"time32[", "Time", MASKED},
    {"time64[", "Time", MASKED},
    {"datetime", "Datetime", PLAIN},
    {"datetime64", "Datetime", PLAIN},
    {"datetime64[", "Datetime", PLAIN},
    {"timestamp[", "Datetime", MASKED},
    {"timedelta", "Duration", PLAIN},
    {"timedelta64", "Duration", PLAIN},
    {"timedelta64[", "Duration", PLAIN},
    {"duration[", "Duration", MASKED},
    {"period[", "Int64", MASKED}, /* stored as a count of periods */
    {"interval", "Struct", MASKED},
    {"interval[", "Struct", MASKED},
    {"decimal", "Decimal", PLAIN},
    {"decimal128(", "Decimal", MASKED},
    {"Decimal(", "Decimal", PLAIN},
    {"list", "List", PLAIN},
    {"list[", "List", PLAIN},
    {"list<", "List", PLAIN},
    {"large_list<", "List", PLAIN},
    {"typing.List[", "List", PLAIN},
    {"<class 'list'>", "List", PLAIN},
    {"dict", "Struct", PLAIN},
    {"dict[", "Struct", PLAIN},
    {"struct<", "Struct", PLAIN},
    {"typing.Dict[", "Struct", PLAIN},
    {"<class 'dict'>", "Struct", PLAIN},
    {"object", "Any", OBJECT},
    {"O", "Any", OBJECT},
    {"Object", "Any", OBJECT},
};

static bool is_prefix(const struct dtype *dtype)
{
    return strchr("[(<", dtype->spelled[strlen(dtype->spelled) - 1]) != NULL;
}

static const struct dtype *find_dtype(struct bytes spelled)
{
    for (size_t i = 0; i < DQ_COUNT(dtypes); i++) {
        struct bytes known = bytes_of(dtypes[i].spelled), start = spelled;
        start.size = is_prefix(&dtypes[i]) ? DQ_MIN(start.size, known.size) : start.size;
        if (bytes_equal(start, known))
            return &dtypes[i];
    }
    return NULL;
}

/* int64[pyarrow] is int64, with masked nulls. */
static const struct dtype *find_any_dtype(const char *spelled, enum storage_habit *habit)
{
    const struct dtype *dtype = find_dtype(bytes_of(spelled));
    const char *suffix = strstr(spelled, ARROW_SUFFIX);
    *habit = dtype ? dtype->habit : MASKED;
    if (!dtype && text_equal(suffix, ARROW_SUFFIX))
        return find_dtype((struct bytes){spelled, (size_t)(suffix - spelled)});
    return dtype;
}

bool pandera_is_pandas_type(const char *spelled)
{
    enum storage_habit habit = PLAIN;
    return !isupper((unsigned char)spelled[0]) && find_any_dtype(spelled, &habit);
}

/* A zone fixes the unit too: datetime64[us, UTC], timestamp[us, tz=UTC][pyarrow]. */
static json_t *datetime_types(const char *spelled)
{
    const char *unit = strchr(spelled, '['), *zone = strchr(spelled, ',');
    if (!unit || !zone || zone < unit)
        return json_pack("[ssss]", "Datetime('ns')", "Datetime('us')", "Datetime('ms')",
                         "Datetime('s')");
    int unit_size = (int)(zone - ++unit);
    zone += 1 + strspn(zone + 1, " ");
    zone += strncmp(zone, "tz=", 3) == 0 ? 3 : 0;
    zone += strncmp(zone, "UTC+", 4) == 0 || strncmp(zone, "UTC-", 4) == 0 ? 3 : 0;
    struct buffer text = {0};
    buffer_printf(&text, "Datetime('%.*s', '%.*s')", unit_size, unit, (int)strcspn(zone, "]"),
                  zone);
    return dq_json_from_buffer(&text);
}

static json_t *decimal_type(const char *spelled)
{
    const char *parameters = strchr(spelled, '(');
    if (!parameters)
        return json_string("Decimal");
    struct buffer text = {0};
    buffer_printf(&text, "Decimal%.*s)", (int)strcspn(parameters, ")"), parameters);
    return dq_json_from_buffer(&text);
}

/* What pandas reads from Parquet as Python objects. */
static json_t *object_types(bool with_text)
{
    json_t *types = json_pack("[ssssssssss]", "String", "Binary", "Date", "Time", "Decimal", "List",
                              "Array", "Struct", "Boolean", "Null");
    if (!with_text)
        json_array_remove(types, 0);
    return types;
}

/* The stored lists whose elements Python takes for those of list[T]; NULL for another T. Lists that
 * are all empty have no element type. */
static json_t *list_types(const char *spelled)
{
    static const struct {
        const char *element, *own, *also;
    } lists[] = {
        {"[int]", "List(Integer)", "List(Boolean)"},
        {"[float]", "List(Float)", "List(Integer)"},
        {"[str]", "List(String)", "List(Categorical)"},
        {"[bool]", "List(Boolean)", NULL},
        {"[bytes]", "List(Binary)", NULL},
        {"[datetime.date]", "List(Date)", "List(Datetime)"},
        {"[datetime.datetime]", "List(Datetime)", NULL},
        {"[decimal.Decimal]", "List(Decimal)", NULL},
    };
    for (size_t i = 0; i < DQ_COUNT(lists); i++) {
        if (text_equal(strchr(spelled, '['), lists[i].element))
            return json_pack("[ss*s]", lists[i].own, lists[i].also, "List(Null)");
    }
    return NULL;
}

static json_t *native_types(const struct dtype *dtype, const char *spelled, bool polars)
{
    json_t *lists = strcmp(dtype->native, "List") == 0 ? list_types(spelled) : NULL;
    if (lists)
        return lists;
    if (strcmp(dtype->native, "Datetime") == 0)
        return polars ? json_string("Datetime('us')") : datetime_types(spelled);
    if (strcmp(dtype->native, "Decimal") == 0 && !polars)
        return decimal_type(spelled);
    return json_string(dtype->native);
}

static dq_status refuse(const char *spelled, struct dq_error *err)
{
    struct nearest nearest = {.typed = spelled};
    for (size_t i = 0; i < DQ_COUNT(dtypes); i++) {
        if (!is_prefix(&dtypes[i]))
            nearest_offer(&nearest, dtypes[i].spelled);
    }
    nearest_offer(&nearest, "datetime64[ns]");
    nearest_offer(&nearest, "timedelta64[ns]");
    return nearest_fail(&nearest, "dtype", err);
}

dq_status pandera_read_type(struct arena *arena, const char *spelled, bool polars,
                            bool objects_hold_text, struct pandera_type *out, struct dq_error *err)
{
    enum storage_habit habit = PLAIN;
    const struct dtype *dtype = find_any_dtype(spelled, &habit);
    /* Capitalised names are polars' own, and pandas' masked numbers, which are spelled the same. */
    bool as_written = isupper((unsigned char)spelled[0]) && (!dtype || (polars && habit != OBJECT));
    if (!dtype && !as_written)
        return refuse(spelled, err);
    json_t *native = as_written                   ? dq_json_from_text(spelled)
                     : habit == OBJECT && !polars ? object_types(objects_hold_text)
                                                  : native_types(dtype, spelled, polars);
    if (!arena_keep(arena, native))
        return dq_no_memory(err);
    struct type first = {0};
    DQ_TRY(type_parse(arena,
                      dq_json_text(json_is_array(native) ? json_array_get(native, 0) : native),
                      &first, err));
    *out = (struct pandera_type){
        .native = native,
        .id = habit == OBJECT ? TYPE_ANY : first.id,
        .is_object = habit == OBJECT,
        .lacks_null = habit == NUMPY_INTEGER && !polars,
        /* An integer or Boolean column that holds a null is masked, however it is spelled. */
        .masks_nulls = habit == MASKED || type_is_integer(&first) || first.id == TYPE_BOOLEAN,
        .takes_untyped =
            !polars && habit == PLAIN &&
            (first.id == TYPE_STRING || first.id == TYPE_DATE || first.id == TYPE_DECIMAL),
        .has_typed_elements = first.id == TYPE_LIST && json_is_array(native),
        .precision = !polars && habit == PLAIN ? first.precision : 0,
        .scale = first.scale,
    };
    return DQ_OK;
}
