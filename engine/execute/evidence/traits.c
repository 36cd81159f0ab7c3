#include "engine/execute/evidence/traits.h"

#include <math.h>

enum value_kind value_kind_of(const struct type *type)
{
    if (type_has_date(type))
        return VALUES_TIME;
    if (type_is_numeric(type) || type_is_temporal(type))
        return VALUES_NUMBER;
    if (type_is_text(type))
        return VALUES_TEXT;
    return type_storage(type) == STORAGE_LIST || type->id == TYPE_BINARY ? VALUES_LIST
                                                                         : VALUES_OTHER;
}

static double seconds_of(const struct type *type, int64_t value)
{
    if (type->id == TYPE_DATE)
        return (double)value * SECONDS_PER_DAY;
    return (double)value /
           (double)(type->id == TYPE_TIME ? NANOS_PER_SECOND : ticks_per_second(type->unit));
}

double value_magnitude(const struct vector *vector, size_t row)
{
    const struct type *type = vector->type;
    switch (type_storage(type)) {
    case STORAGE_INT:
        return type_is_temporal(type) ? seconds_of(type, vector->ints[row])
                                      : (double)vector->ints[row];
    case STORAGE_WIDE:
        return (double)vector->wides[row] /
               (double)power_of_ten(type->id == TYPE_DECIMAL ? type->scale : 0);
    case STORAGE_REAL:
        return vector->reals[row];
    case STORAGE_BYTES:
        return (double)vector->texts[row].size;
    case STORAGE_LIST:
        return (double)(vector->offsets[row + 1] - vector->offsets[row]);
    default:
        return NAN;
    }
}

static char class_of(char c)
{
    if (c >= 'A' && c <= 'Z')
        return 'A';
    if ((c >= 'a' && c <= 'z') || (unsigned char)c >= 0x80)
        return 'a';
    return (char)(c >= '0' && c <= '9' ? '9' : c < ' ' ? ' ' : c);
}

static unsigned text_traits(struct bytes text)
{
    unsigned traits = (text.size == 0) << TRAIT_EMPTY | (bytes_trim(text).size < text.size)
                                                            << TRAIT_PADDED;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        traits |= (c >= 'A' && c <= 'Z') << TRAIT_UPPER | (c >= 'a' && c <= 'z') << TRAIT_LOWER |
                  (c >= '0' && c <= '9') << TRAIT_DIGIT | (c >= 0x80) << TRAIT_NOT_ASCII;
    }
    return traits;
}

static unsigned number_traits(double number)
{
    if (!isfinite(number))
        return 1 << TRAIT_NOT_FINITE;
    return (number == 0) << TRAIT_ZERO | (number < 0) << TRAIT_NEGATIVE |
           (number != trunc(number)) << TRAIT_FRACTION;
}

uint16_t value_traits(const struct vector *vector, size_t row)
{
    if (vector_is_null(vector, row))
        return 0;
    enum value_kind kind = value_kind_of(vector->type);
    if (kind == VALUES_TEXT)
        return TRAITS_PRESENT | text_traits(vector->texts[row]);
    return TRAITS_PRESENT |
           (kind == VALUES_NUMBER ? number_traits(value_magnitude(vector, row)) : 0);
}

struct bytes text_shape(struct bytes text, char out[static SHAPE_LIMIT])
{
    size_t size = 0;
    for (size_t i = 0; i < text.size && size < SHAPE_LIMIT; i++) {
        char class = class_of(text.data[i]);
        if (size == 0 || out[size - 1] != class)
            out[size++] = class;
    }
    return (struct bytes){out, size};
}
