/* What every test includes. Tests run from the repository's root. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/base/arena.h"
#include "model/base/json.h"

/* cmocka's assertions do not tell the analyser that a failure ends the test. */
#ifdef __clang_analyzer__
#include <stdlib.h>
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#endif

/* A test is a `static void name(void)`. A test file ends with TESTS(TEST(name), ...). */
struct test_case {
    void (*run)(void);
};
void test_case_run(void **state);

#define TEST(function)                                                                             \
    {                                                                                              \
        .name = #function, .test_func = test_case_run, .initial_state = &(struct test_case)        \
        {                                                                                          \
            function                                                                               \
        }                                                                                          \
    }
#define TESTS(...)                                                                                 \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                           \
    }

/* Both need a `struct dq_error err` in scope. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != DQ_OK)                                                                       \
            fail_with(err.message, __FILE__, __LINE__);                                            \
    } while (0)
#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        assert_true((call) != DQ_OK);                                                              \
        assert_contains(err.message, words);                                                       \
    } while (0)

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)

/* `expected` is as for test_json. The order of keys does not count. */
#define assert_json(json, expected) check_json(json, expected, __FILE__, __LINE__)

_Noreturn void fail_with(const char *message, const char *file, int line);
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_json(const json_t *json, const char *expected, const char *file, int line);

/* Everything below lives until the test program ends, so tests free none of it. */
struct arena *test_arena(void);
const char *test_printf(const char *format, ...) DQ_PRINTF(1, 2);

/* Parses JSON that is written with ' for " and ` for '. */
json_t *test_json(const char *text);

/* A path in this program's scratch folder, which is removed at exit. */
const char *test_path(const char *name);

/* Each writes test_path(name), with its folders, and returns that path. */
const char *test_write(const char *name, const char *text);
const char *test_write_bytes(const char *name, struct bytes contents);
const char *test_write_json(const char *name, const char *text); /* quoted as for test_json */
struct bytes test_read(const char *path);                        /* NUL-terminated */

/* A seeded generator: the same numbers on every machine. */
uint64_t test_random(uint64_t *state);

struct outcome {
    int code; /* the exit code, or 128 + the signal */
    const char *out, *err;
};

/* Runs a shell command in the scratch folder, where `dqview` is the program under test. */
struct outcome test_shell(const char *format, ...) DQ_PRINTF(1, 2);

/* What the command printed, parsed. */
json_t *outcome_json(struct outcome outcome);
