#include "engine/batch/sqlite_values.h"

#include <math.h>

const char *sqlite_affinity(const struct type *type)
{
    if (type_is_float(type) || type->id == TYPE_DECIMAL)
        return type->id == TYPE_DECIMAL && type->scale == 0 ? "NUMERIC" : "REAL";
    if (type_is_integer(type) || type->id == TYPE_BOOLEAN)
        return "INTEGER";
    return type->id == TYPE_BINARY ? "BLOB" : "TEXT";
}

static bool survives_as_real(wide_int digits)
{
    wide_int limit = power_of_ten(SQLITE_EXACT_DIGITS);
    while (digits >= limit || digits <= -limit) {
        if (digits % 10 != 0)
            return false;
        digits /= 10;
    }
    return true;
}

static int bind_spelled(sqlite3_stmt *statement, int at, const struct vector *column, size_t row,
                        struct buffer *text)
{
    double real = 0;
    text->size = 0;
    vector_write_text(text, column, row);
    if (text->failed)
        return SQLITE_NOMEM;
    bool is_fraction = column->type->id == TYPE_DECIMAL && column->type->scale > 0;
    if (is_fraction && survives_as_real(column->wides[row]) &&
        parse_double(buffer_bytes(text), &real))
        return sqlite3_bind_double(statement, at, real);
    return sqlite3_bind_text64(statement, at, buffer_text(text), text->size,
                               SQLITE_TRANSIENT, // NOLINT(performance-no-int-to-ptr)
                               SQLITE_UTF8);
}

int sqlite_bind_cell(sqlite3_stmt *statement, int at, const struct vector *column, size_t row,
                     struct buffer *scratch)
{
    const struct type *type = column->type;
    enum storage storage = type_storage(type);
    if (vector_is_null(column, row))
        return sqlite3_bind_null(statement, at);
    if (storage == STORAGE_BOOLEAN)
        return sqlite3_bind_int(statement, at, column->booleans[row]);
    if (storage == STORAGE_INT && type_is_integer(type))
        return sqlite3_bind_int64(statement, at, column->ints[row]);
    if (storage == STORAGE_WIDE && (type->id != TYPE_DECIMAL || type->scale == 0) &&
        column->wides[row] == (int64_t)column->wides[row])
        return sqlite3_bind_int64(statement, at, (int64_t)column->wides[row]);
    /* SQLite would turn NaN into NULL. As text it is above every number, as in an expression. */
    if (storage == STORAGE_REAL && isnan(column->reals[row]))
        return sqlite3_bind_text(statement, at, "NaN", -1, SQLITE_STATIC);
    if (storage == STORAGE_REAL)
        return sqlite3_bind_double(statement, at, column->reals[row]);
    if (storage != STORAGE_BYTES)
        return bind_spelled(statement, at, column, row, scratch);
    size_t size = column->texts[row].size;
    const char *data = size ? column->texts[row].data : ""; /* NULL would bind a null */
    if (type->id == TYPE_BINARY)
        return sqlite3_bind_blob64(statement, at, data, size, SQLITE_STATIC);
    return sqlite3_bind_text64(statement, at, data, size, SQLITE_STATIC, SQLITE_UTF8);
}
