/* Our seeds, and every input that once broke something, through the fuzzers' own targets. */
#include <glob.h>

#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

struct tally {
    size_t accepted, refused;
};

static void replay_one(const char *target, struct bytes bytes, struct tally *tally)
{
    if (fuzz_find(target)((struct fuzz_input){bytes, .thorough = true}))
        tally->accepted++;
    else
        tally->refused++;
}

static void replay_lines(const char *target, struct bytes text, struct tally *tally)
{
    for (const char *end; (end = memchr(text.data, '\n', text.size));) {
        size_t size = (size_t)(end - text.data);
        replay_one(target, (struct bytes){text.data, size}, tally);
        bytes_skip(&text, size + 1);
    }
}

/* Seeds that are refused reach little code, so `seeds` of the inputs must be accepted. */
static void replay(const char *target, size_t seeds)
{
    struct tally tally = {0};
    glob_t found;
    const char *pattern = test_printf("tests/{fuzz/inputs/%1$s{.txt,/*},data/%1$s/*.%1$s}", target);
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct bytes contents = test_read(found.gl_pathv[i]);
        if (strstr(found.gl_pathv[i], ".txt"))
            replay_lines(target, contents, &tally);
        else
            replay_one(target, contents, &tally);
    }
    globfree(&found);
    assert_in_range(tally.accepted, seeds, SIZE_MAX);
}

static void parquet(void)
{
    replay("parquet", 18);
}

static void csv(void)
{
    replay("csv", 8);
}

static void json(void)
{
    replay("json", 3);
}

static void expressions(void)
{
    replay("expression", 43);
}

static void schemas(void)
{
    replay("schema", 14);
}

static void histories(void)
{
    replay("history", 30);
}

static void copy_rows(void)
{
    replay("copy_rows", 3);
}

static void delta_tables(void)
{
    replay("delta_log", 4);
    replay("deletion_vector", 4);
}

static void imports(void)
{
    replay("import", 5);
}

static void run_files(void)
{
    replay("run_file", 7);
}

static void other_machines(void)
{
    replay("address", 3);
    replay("aws_file", 1);
    replay("listing", 2);
}

static void labels(void)
{
    replay("label", 9);
}

static void measures(void)
{
    replay("measures", 1);
}

static void schedules(void)
{
    replay("schedule", 5);
}

TESTS(TEST(measures), TEST(labels), TEST(parquet), TEST(csv), TEST(json), TEST(expressions),
      TEST(schemas), TEST(histories), TEST(copy_rows), TEST(delta_tables), TEST(imports),
      TEST(run_files), TEST(other_machines), TEST(schedules))
