/* ALP pages, put together byte by byte from the specification's layout. */
#include <math.h>

#include "engine/formats/parquet/codec.h"
#include "engine/formats/parquet/codings.h"
#include "tests/support/crafted_parquet.h"
#include "tests/support/typed_source.h"

#define INT(byte) byte "\0\0\0"
#define HEADER(count) "\0\0\3" INT(count) /* blocks of 8 */

/* Exponent 4 and factor 3; 3335 plus 11665, 11665, 21665 and 0 in 15 bits; a NaN in place 1. */
#define DOUBLES                                                                                    \
    HEADER("\4")                                                                                   \
    INT("\4")                                                                                      \
    "\4\3\1\0"                                                                                     \
    "\x07\x0D\0\0\0\0\0\0"                                                                         \
    "\x0F"                                                                                         \
    "\x91\xAD\xC8\x56\x28\x15\0\0"                                                                 \
    "\1\0"                                                                                         \
    "\0\0\0\0\0\0\xF8\x7F"

static struct dq_error err;

static dq_status decode(struct bytes page, size_t width, size_t most, struct buffer *out)
{
    char *padded = ARENA_NEW(test_arena(), char, page.size + PAGE_PADDING);
    assert_non_null(padded);
    memcpy(padded, page.data, page.size);
    out->size = 0;
    return alp_to_plain((struct bytes){padded, page.size}, width, most, out, &err);
}

static void doubles_come_back_with_their_exceptions(void)
{
    struct buffer plain = {0};
    assert_ok(decode((struct bytes)BYTES(DOUBLES), sizeof(double), 4, &plain));
    const double expected[] = {1500.0, NAN, 2500.0, 333.5};
    assert_int_equal(plain.size, sizeof expected);
    assert_memory_equal(plain.data, expected, sizeof expected);
    buffer_free(&plain);
}

/* The first block is eight times -25 in no bits. The second's range is all of 32 bits. */
static void a_file_of_floats_has_several_blocks(void)
{
    struct page page = {10,
                        BYTES(HEADER("\x0A") INT("\x08") INT("\x11") "\1\0\0\0\xE7\xFF\xFF\xFF\0"
                                                                     "\0\0\0\0\0\0\0\x80\x20"
                                                                     "\x03\0\0\x80"
                                                                     "\xFE\xFF\xFF\x7F"),
                        .encoding = ENCODING_ALP};
    struct file file = {{{.name = "a"}}, PHYSICAL_FLOAT, .rows = 10, .pages = {page}};
    json_t *values = NULL;
    assert_ok(parquet_values(craft(file), NULL, &values, &err));
    assert_json(json_object_get(values, "a"),
                "[-2.5, -2.5, -2.5, -2.5, -2.5, -2.5, -2.5, -2.5, 3.0, -2.0]");
    file.physical = PHYSICAL_INT32;
    assert_refused(parquet_values(craft(file), NULL, &values, &err), "not supported for this type");
}

static void damage_is_refused(void)
{
    static const struct {
        size_t at;
        char byte;
    } faults[] = {
        {2, 2},   /* blocks of 4 */
        {3, 5},   /* more values than the page has */
        {7, 5},   /* the offset */
        {11, 19}, /* the exponent */
        {12, 5},  /* a factor above it */
        {13, 2},  /* exceptions */
        {23, 65}, /* bits */
        {32, 4},  /* an exception's place */
    };
    struct buffer plain = {0};
    char page[] = DOUBLES;
    for (size_t size = 0; size < sizeof page - 1; size++)
        assert_refused(decode((struct bytes){page, size}, sizeof(double), 4, &plain), "damaged");
    for (size_t i = 0; i < DQ_COUNT(faults); i++) {
        char changed[] = DOUBLES;
        changed[faults[i].at] = faults[i].byte;
        assert_refused(decode((struct bytes)BYTES(changed), sizeof(double), 4, &plain), "damaged");
    }
    page[0] = 1;
    assert_refused(decode((struct bytes)BYTES(page), sizeof(double), 4, &plain), "ALP's mode 1");
    buffer_free(&plain);
}

TESTS(TEST(doubles_come_back_with_their_exceptions), TEST(a_file_of_floats_has_several_blocks),
      TEST(damage_is_refused))
