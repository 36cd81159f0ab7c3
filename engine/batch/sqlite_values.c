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

static bool is_short(wide_int digits)
{
    wide_int limit = power_of_ten(SQLITE_EXACT_DIGITS);
    return digits < limit && digits > -limit;
}

static bool survives_as_real(wide_int digits)
{
    while (!is_short(digits) && digits % 10 == 0)
        digits /= 10;
    return is_short(digits);
}

static struct sqlite_cell spell(const struct vector *column, size_t row, struct buffer *text)
{
    text->size = 0;
    vector_write_text(text, column, row);
    return (struct sqlite_cell){SQLITE_TEXT, .bytes = buffer_bytes(text)};
}

static struct sqlite_cell cell_of_wide(const struct vector *column, size_t row, struct buffer *text)
{
    wide_int digits = column->wides[row];
    int scale = column->type->id == TYPE_DECIMAL ? column->type->scale : 0;
    if (scale == 0 && digits == (int64_t)digits)
        return (struct sqlite_cell){SQLITE_INTEGER, .integer = (int64_t)digits};
    /* A double holds both exactly, so their quotient is rounded once. */
    if (scale > 0 && scale <= SQLITE_EXACT_DIGITS && is_short(digits))
        return (struct sqlite_cell){SQLITE_FLOAT, .real = (double)(int64_t)digits /
                                                          (double)(int64_t)power_of_ten(scale)};
    struct sqlite_cell spelled = spell(column, row, text), number = {.kind = SQLITE_FLOAT};
    bool is_real = scale > 0 && survives_as_real(digits) && !text->failed &&
                   parse_double(spelled.bytes, &number.real);
    return is_real ? number : spelled;
}

struct sqlite_cell sqlite_cell_of(const struct vector *column, size_t row, struct buffer *scratch)
{
    const struct type *type = column->type;
    enum storage storage = type_storage(type);
    if (vector_is_null(column, row))
        return (struct sqlite_cell){.kind = SQLITE_NULL};
    if (storage == STORAGE_BOOLEAN)
        return (struct sqlite_cell){SQLITE_INTEGER, .integer = column->booleans[row]};
    if (storage == STORAGE_INT && type_is_integer(type))
        return (struct sqlite_cell){SQLITE_INTEGER, .integer = column->ints[row]};
    if (storage == STORAGE_WIDE)
        return cell_of_wide(column, row, scratch);
    /* SQLite would turn NaN into NULL. As text it is above every number, as in an expression. */
    if (storage == STORAGE_REAL && isnan(column->reals[row]))
        return (struct sqlite_cell){SQLITE_TEXT, .bytes = bytes_of("NaN")};
    if (storage == STORAGE_REAL)
        return (struct sqlite_cell){SQLITE_FLOAT, .real = column->reals[row]};
    if (storage != STORAGE_BYTES)
        return spell(column, row, scratch);
    return (struct sqlite_cell){type->id == TYPE_BINARY ? SQLITE_BLOB : SQLITE_TEXT,
                                .bytes = column->texts[row]};
}

int sqlite_bind_cell(sqlite3_stmt *statement, int at, const struct vector *column, size_t row,
                     struct buffer *scratch)
{
    struct sqlite_cell cell = sqlite_cell_of(column, row, scratch);
    if (scratch->failed)
        return SQLITE_NOMEM;
    if (cell.kind == SQLITE_NULL)
        return sqlite3_bind_null(statement, at);
    if (cell.kind == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, at, cell.integer);
    if (cell.kind == SQLITE_FLOAT)
        return sqlite3_bind_double(statement, at, cell.real);
    const char *data = cell.bytes.size ? cell.bytes.data : ""; /* NULL would bind a null */
    if (cell.kind == SQLITE_BLOB)
        return sqlite3_bind_blob64(statement, at, data, cell.bytes.size, SQLITE_STATIC);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    sqlite3_destructor_type keeping = data == scratch->data ? SQLITE_TRANSIENT : SQLITE_STATIC;
    return sqlite3_bind_text64(statement, at, data, cell.bytes.size, keeping, SQLITE_UTF8);
}
