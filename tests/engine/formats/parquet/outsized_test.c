/* Small dictionaries, read as if they were too large to hold. */
#include "engine/formats/parquet/parquet.h"
#include "tests/support/reading.h"
#include "tests/support/typed_source.h"

static struct dq_error err;

static dq_status read_table(const char *path, size_t held, json_t **values)
{
    struct source *source = NULL;
    assert_ok(parquet_open(test_blob(path), &(struct source_request){0}, &source, &err));
    parquet_limit_dictionaries(source, held);
    dq_status rc = typed_source_values(source, values, &err);
    source_close(source);
    return rc;
}

static void every_type_and_codec_gives_the_same_values(void)
{
    static const char *const names[] = {
        "types",     "nested",        "nested-v2",   "polars",          "duckdb",    "pandas",
        "series-v2", "series-snappy", "series-gzip", "series-fallback", "dictionary"};
    for (size_t i = 0; i < DQ_COUNT(names); i++) {
        const char *path = test_printf("tests/data/parquet/%s.parquet", names[i]);
        json_t *held = NULL, *outsized = NULL;
        assert_ok(read_table(path, SIZE_MAX, &held));
        for (size_t limit = 0; limit <= 400000; limit += 400000) {
            assert_ok(read_table(path, limit, &outsized));
            assert_true(json_equal(held, outsized));
        }
    }
}

/* The dictionary of the first column starts the file. */
static void the_same_damage_is_refused(void)
{
    static const char *const names[] = {"series-gzip", "series-v2", "series-snappy"};
    size_t refused = 0;
    for (size_t i = 0; i < DQ_COUNT(names); i++) {
        for (size_t at = 5; at < 70; at++) {
            struct bytes file = test_read(test_printf("tests/data/parquet/%s.parquet", names[i]));
            json_t *held = NULL, *outsized = NULL;
            ((char *)file.data)[at] ^= 2;
            const char *path = test_write_bytes("damaged.parquet", file);
            dq_status rc = read_table(path, SIZE_MAX, &held);
            assert_int_equal(read_table(path, 0, &outsized), rc);
            if (rc == DQ_OK)
                assert_true(json_equal(held, outsized));
            else
                assert_contains(err.message, "column 'small', page at byte");
            refused += rc != DQ_OK;
        }
    }
    assert_true(refused > 50);
}

TESTS(TEST(every_type_and_codec_gives_the_same_values), TEST(the_same_damage_is_refused))
