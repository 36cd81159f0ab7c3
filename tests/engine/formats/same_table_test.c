/* Random tables, saved in every format without types, must all read back as they were made. */
#include <sqlite3.h>

#include "tests/support/reading.h"

#define HINTS                                                                                      \
    "id Int64; n Int64; x Float64; d Decimal(30,2); s String; b Boolean; t Datetime('us','UTC')"

enum { ID, INTEGER, REAL, DECIMAL, TEXT, BOOLEAN, INSTANT, COLUMNS };
static const char *const names[COLUMNS] = {"id", "n", "x", "d", "s", "b", "t"};

static json_t *random_text(uint64_t *seed)
{
    static const char *const parts[] = {"a", "007", ",",  ";", "\t",   "|", "\"", "\n", "\r\n",
                                        " ", "NA",  "\\", "'", "null", "é", "😀",  "{"};
    struct buffer text = {0};
    for (uint64_t count = test_random(seed) % 5; count > 0; count--)
        buffer_puts(&text, parts[test_random(seed) % DQ_COUNT(parts)]);
    return dq_json_from_buffer(&text);
}

static json_t *random_value(int column, uint64_t *seed)
{
    int64_t number = (int64_t)test_random(seed) >> test_random(seed) % 64;
    struct buffer text = {0};
    if (test_random(seed) % 6 == 0)
        return json_null();
    switch (column) {
    case INTEGER:
        return json_integer(number);
    case REAL:
        return dq_json_from_double((double)number / 10000);
    case DECIMAL:
        return dq_json_from_decimal((wide_int)number * 1001, 2);
    case TEXT:
        return random_text(seed);
    case BOOLEAN:
        return json_boolean(number & 1);
    default:
        format_datetime(&text, number % (INT64_C(1) << 52), UNIT_MICRO, true);
        return dq_json_from_buffer(&text);
    }
}

static json_t *random_rows(uint64_t *seed)
{
    json_t *rows = test_json("[]");
    for (json_int_t id = (json_int_t)(test_random(seed) % 60); id > 0; id--) {
        json_t *row = json_pack("[I]", id);
        for (int column = INTEGER; column < COLUMNS; column++)
            json_array_append_new(row, random_value(column, seed));
        json_array_append_new(rows, row);
    }
    return rows;
}

static const char *plain(const json_t *value)
{
    struct buffer text = {0};
    dq_json_write_plain(&text, value);
    return arena_take_text(test_arena(), &text);
}

struct csv_style {
    char separator;
    const char *newline;
    bool quotes_all, decimal_comma;
};

static void write_cell(struct buffer *out, const json_t *value, struct csv_style style)
{
    const char *text = plain(value);
    bool quoted =
        style.quotes_all || !*text || strpbrk(text, "\"\r\n") || strchr(text, style.separator);
    buffer_puts(out, quoted ? "\"" : "");
    for (; *text; text++) {
        bool is_mark = *text == '.' && style.decimal_comma && dq_json_is_numeric(value);
        buffer_append(out, *text == '"' ? "\"\"" : is_mark ? "," : text, 1 + (*text == '"'));
    }
    buffer_puts(out, quoted ? "\"" : "");
}

static const char *write_csv(const json_t *rows, uint64_t *seed)
{
    struct csv_style style = {.separator = ",;\t|"[test_random(seed) % 4]};
    style.newline = test_random(seed) % 2 ? "\n" : "\r\n";
    style.quotes_all = test_random(seed) % 2;
    style.decimal_comma = style.separator == ';';
    struct buffer out = {0};
    for (size_t row = 0; row <= json_array_size(rows); row++) {
        for (size_t i = 0; i < COLUMNS; i++) {
            const json_t *value = row ? json_array_get(json_array_get(rows, row - 1), i) : NULL;
            buffer_append(&out, &style.separator, i > 0);
            if (!value)
                buffer_puts(&out, names[i]);
            else if (!json_is_null(value))
                write_cell(&out, value, style);
        }
        buffer_puts(&out, style.newline);
    }
    return test_write("table.csv", arena_take_text(test_arena(), &out));
}

/* After the first record, keys start anywhere and nulls are left out. */
static json_t *as_records(const json_t *rows, uint64_t *seed)
{
    json_t *records = test_json("[]");
    for (size_t row = 0; row < json_array_size(rows); row++) {
        json_t *record = json_object();
        for (size_t n = 0, start = row ? test_random(seed) % COLUMNS : 0; n < COLUMNS; n++) {
            json_t *value = json_array_get(json_array_get(rows, row), (start + n) % COLUMNS);
            if (row == 0 || !json_is_null(value))
                json_object_set(record, names[(start + n) % COLUMNS], value);
        }
        json_array_append_new(records, record);
    }
    return records;
}

static const char *write_json(const json_t *records, bool as_lines)
{
    struct buffer out = {0};
    for (size_t i = 0; as_lines && i < json_array_size(records); i++)
        buffer_printf(&out, "%s\n", plain(json_array_get(records, i)));
    if (out.size == 0)
        dq_json_write(&out, records, DQ_JSON_PRETTY);
    return test_write("table.json", arena_take_text(test_arena(), &out));
}

static const char *write_sqlite(const json_t *rows)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *insert = NULL;
    sqlite3_open(test_path("table.db"), &db);
    sqlite3_exec(db,
                 "PRAGMA synchronous = OFF; BEGIN; DROP TABLE IF EXISTS t;"
                 "CREATE TABLE t (id INT, n INT, x REAL, d TEXT, s TEXT, b INT, t TEXT)",
                 NULL, NULL, NULL);
    sqlite3_prepare_v2(db, "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", -1, &insert, NULL);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (int i = 0; i < COLUMNS; i++) {
            const json_t *value = json_array_get(json_array_get(rows, row), (size_t)i);
            if (json_is_null(value))
                sqlite3_bind_null(insert, i + 1);
            else if (i == REAL || i == BOOLEAN)
                sqlite3_bind_double(insert, i + 1,
                                    i == REAL ? dq_json_to_double(value) : json_is_true(value));
            else
                sqlite3_bind_text(insert, i + 1, plain(value), -1, SQLITE_STATIC);
        }
        assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    assert_int_equal(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    return test_path("table.db");
}

static void assert_reads_as(const char *path, const json_t *rows)
{
    struct table_read read = read_file(path, HINTS);
    assert_string_equal(read.error, "");
    assert_string_equal(plain(read.rows), plain(rows));
}

static void every_format_gives_the_same_values(void)
{
    uint64_t seed = 5;
    for (int round = 0; round < 60; round++) {
        const json_t *rows = random_rows(&seed);
        assert_reads_as(write_csv(rows, &seed), rows);
        assert_reads_as(write_json(as_records(rows, &seed), true), rows);
        assert_reads_as(write_json(as_records(rows, &seed), false), rows);
        assert_reads_as(write_sqlite(rows), rows);
    }
}

/* Under the sanitizers, whatever the bytes: rows, or a message that names the file. */
static void damaged_text_is_read_or_refused(void)
{
    const char *bytes = "\",;\n\r{}[]:\\ 0.-\xC3";
    uint64_t seed = 6;
    for (int round = 0; round < 400; round++) {
        const json_t *rows = random_rows(&seed);
        const char *path =
            round % 2 ? write_csv(rows, &seed) : write_json(as_records(rows, &seed), round % 4);
        struct bytes text = test_read(path);
        for (int change = 0; change < 3; change++)
            ((char *)text.data)[test_random(&seed) % text.size] =
                bytes[test_random(&seed) % (strlen(bytes) + 1)];
        text.size -= test_random(&seed) % 2 ? test_random(&seed) % text.size : 0;
        struct table_read read =
            read_file(test_write_bytes("damaged", text), round % 3 ? HINTS : "");
        if (*read.error)
            assert_contains(read.error, "damaged: ");
    }
}

TESTS(TEST(every_format_gives_the_same_values), TEST(damaged_text_is_read_or_refused))
