#include "engine/sources/databases/copy_rows.h"

#include <stdlib.h>

#include "engine/batch/scan.h"
#include "tests/support/support.h"

#define HEADER "5047434f50590aff0d0a00 00000000 00000000"
#define END "ffff"

enum {
    INT4 = 23,
    TEXT = 25,
    INT4_ARRAY = 1007,
    DATE = 1082,
    TIMESTAMP = 1114,
    INTERVAL = 1186,
    NUMERIC = 1700
};

static struct bytes from_hex(const char *hex)
{
    char *data = ARENA_NEW(test_arena(), char, strlen(hex));
    size_t size = 0;
    for (; *hex; hex += *hex == ' ' ? 1 : 2) {
        if (*hex != ' ')
            data[size++] = (char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    }
    return (struct bytes){data, size};
}

static const char *row_of(const char *value)
{
    return test_printf("0001 %08zx %s", from_hex(value).size, value);
}

/* The values with spaces between them, and ! before one that is unreadable. */
static dq_status collect(void *text, size_t worker, size_t piece, const struct batch *batch,
                         struct dq_error *err)
{
    (void)worker, (void)piece;
    const struct vector *column = batch->columns;
    for (size_t i = 0; i < batch->rows; i++) {
        buffer_puts(text, i ? " " : "");
        if (column->unreadable && column->unreadable[i])
            buffer_printf(text, "!%.*s", (int)column->originals[i].size, column->originals[i].data);
        else if (vector_is_null(column, i))
            buffer_puts(text, "null");
        else
            vector_write_text(text, column, i);
    }
    return buffer_status(text, err);
}

struct copied {
    const char *error, *type, *text;
    struct fingerprint fingerprint;
};

static dq_status read_column(struct copy_rows *rows, struct copy_column *column, struct bytes data,
                             const struct source_request *request, struct buffer *text,
                             struct dq_error *err)
{
    DQ_TRY(copy_rows_describe(rows, column, 1, err));
    DQ_TRY(copy_rows_add(rows, data, err));
    DQ_TRY(copy_rows_finish(rows, request, err));
    return scan_source(
        &rows->spooled.base,
        &(struct scan){.wanted = &(bool){true}, .workers = 1, .visit = collect, .context = text},
        err);
}

static struct copied copy_bytes(uint32_t oid, const char *hinted, struct bytes data)
{
    struct dq_error err = {0};
    struct copied copied = {0};
    struct buffer text = {0};
    struct column_hint hint = {.name = "x"};
    const struct postgres_type *sent = postgres_types;
    while (sent->oid != oid && sent->array_oid != oid)
        sent++;
    if (hinted)
        assert_ok(type_parse(test_arena(), hinted, &hint.type, &err));
    struct copy_column column = {"x", sent, sent->type, .is_array = sent->oid != oid};
    struct source_request request = {
        .hints = &hint, .n_hints = 1, .fingerprint = &copied.fingerprint};
    struct copy_rows *rows = copy_rows_new(true);
    dq_status rc = read_column(rows, &column, data, &request, &text, &err);
    copied.text = arena_take_text(test_arena(), &text);
    copied.error = test_printf("%s", rc == DQ_OK ? "" : err.message);
    copied.type = type_text(test_arena(), &rows->spooled.base.columns[0].type);
    source_close(&rows->spooled.base);
    return copied;
}

/* `values` end with NULL. */
static struct copied copy_values(uint32_t oid, const char *hinted, const char *const *values)
{
    const char *hex = HEADER;
    for (; *values; values++)
        hex = test_printf("%s %s", hex, row_of(*values));
    return copy_bytes(oid, hinted, from_hex(test_printf("%s " END, hex)));
}

#define COPY(oid, hinted, ...) copy_values(oid, hinted, (const char *const[]){__VA_ARGS__, NULL})

static void numerics_are_exact_or_unreadable(void)
{
    const char *big = "0003 0001 4000 0002 0001 0929 1a2c", *small = "0001 fffe 0000 0005 03e8",
               *huge = "0001 0009 0000 0000 0064", *nan = "0000 0000 c000 0000";
    struct copied plain = COPY(NUMERIC, NULL, big, small, huge, nan, "0000 0000 0000 0000");
    assert_string_equal(plain.type, "Decimal(precision=38, scale=5)");
    assert_string_equal(
        plain.text, "-12345.67000 0.00001 !100000000000000000000000000000000000000 !NaN 0.00000");
    assert_string_equal(COPY(NUMERIC, "Decimal(7, 2)", big, small).text, "-12345.67 !0.00001");
    assert_string_equal(COPY(NUMERIC, "Decimal(6, 2)", big).text, "!-12345.67");
    assert_contains(COPY(NUMERIC, NULL, "0001 0000 0000 0000 2710").error, "row 1, column 'x'");
}

static void times_are_never_wrapped(void)
{
    assert_string_equal(COPY(DATE, NULL, "ffffffff", "7fffffff").text, "1999-12-31 5881580-07-11");
    assert_string_equal(
        COPY(TIMESTAMP, NULL, "0000000000000001", "8000000000000000", "7fffff5bb3b29fff").text,
        "2000-01-01T00:00:00.000001 -290308-12-21T19:59:05.224193 !a time after the year 294246");
    assert_string_equal(COPY(INTERVAL, NULL, "00000000000f4240 00000002 00000000",
                             "0000000000000000 00000000 00000001")
                            .text,
                        "2d1s !1 months 0 days 0.000000 seconds");
}

static void arrays_keep_their_depth(void)
{
    const char
        *flat = "00000001 00000001 00000017 00000002 00000001 00000004 00000007 ffffffff",
        *deep = "00000002 00000000 00000017 00000001 00000001 00000001 00000001 00000004 00000008",
        *empty = "00000000 00000000 00000017";
    assert_string_equal(COPY(INT4_ARRAY, NULL, flat, deep, empty).text,
                        "!a 1-dimensional array [[8]] []");
    assert_string_equal(COPY(INT4_ARRAY, "List(Int32)", flat, deep, empty).text,
                        "[7,null] !a 2-dimensional array []");
    assert_contains(COPY(INT4_ARRAY, NULL, "00000001 00000000 00000017 7fffffff 00000001").error,
                    "damaged array");
}

static void damage_is_never_a_shorter_table(void)
{
    struct bytes whole = from_hex(test_printf(HEADER "%s 0001 ffffffff" END, row_of("c3a9")));
    assert_string_equal(copy_bytes(TEXT, NULL, whole).text, "é null");
    for (size_t size = 0; size < whole.size; size++)
        assert_true(*copy_bytes(TEXT, NULL, (struct bytes){whole.data, size}).error);
    assert_contains(COPY(TEXT, NULL, "61", "e9").error, "row 2");
    assert_contains(COPY(INT4, NULL, "0001").error, "damaged int4");
    assert_contains(copy_bytes(TEXT, NULL, from_hex(HEADER END "0001 ffffffff")).error,
                    "damaged row");
}

static void the_fingerprint_ignores_only_the_order(void)
{
    struct copied first = COPY(TEXT, NULL, "61", "62", "62");
    assert_string_equal(first.fingerprint.hash,
                        COPY(TEXT, "Int8", "62", "61", "62").fingerprint.hash);
    assert_string_not_equal(first.fingerprint.hash,
                            COPY(TEXT, NULL, "61", "63", "63").fingerprint.hash);
    assert_string_not_equal(first.fingerprint.hash,
                            COPY(TEXT, NULL, "61", "61", "62").fingerprint.hash);
    assert_string_not_equal(COPY(INT4, NULL, "00000001").fingerprint.hash,
                            COPY(DATE, NULL, "00000001").fingerprint.hash);
}

TESTS(TEST(numerics_are_exact_or_unreadable), TEST(times_are_never_wrapped),
      TEST(arrays_keep_their_depth), TEST(damage_is_never_a_shorter_table),
      TEST(the_fingerprint_ignores_only_the_order))
