#include "tests/support/support.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "model/base/hash.h"

static struct arena arena;
static const char *scratch;
static pid_t scratch_owner;

/* A test in the background, or under nohup, would hand ignored signals on to what it starts. */
static void heed_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTSTP, SIGXFSZ};
    for (size_t i = 0; i < DQ_COUNT(numbers); i++)
        signal(numbers[i], SIG_DFL);
}

void test_case_run(void **state)
{
    heed_signals();
    /* No test may read or make the secret of whoever runs it. */
    assert_int_equal(setenv("DQVIEW_SECRET_FILE", test_path(".secret"), 1), 0);
    ((const struct test_case *)*state)->run();
}

void fail_with(const char *message, const char *file, int line)
{
    print_error("%s\n", message);
    _fail(file, line);
    abort();
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (!text)
        fail_with("the text is NULL", file, line);
    if ((strstr(text, part) != NULL) != wanted)
        fail_with(test_printf("\"%s\" %s in:\n%s", part, wanted ? "is not" : "is", text), file,
                  line);
}

static const char *sorted_text(const json_t *json)
{
    struct buffer text = {0};
    dq_json_write(&text, json, DQ_JSON_SORTED);
    const char *kept = test_printf("%s", buffer_text(&text));
    buffer_free(&text);
    return kept;
}

void check_json(const json_t *json, const char *expected, const char *file, int line)
{
    const char *got = sorted_text(json), *wanted = sorted_text(test_json(expected));
    if (strcmp(got, wanted) != 0)
        fail_with(test_printf("got      %s\nexpected %s", got, wanted), file, line);
}

struct arena *test_arena(void)
{
    return &arena;
}

static const char *format_kept(const char *format, va_list args)
{
    char *text = NULL;
    assert_true(vasprintf(&text, format, args) >= 0);
    const char *kept = arena_strdup(&arena, text);
    free(text);
    assert_non_null(kept);
    return kept;
}

const char *test_printf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = format_kept(format, args);
    va_end(args);
    return text;
}

static const char *requote(const char *text)
{
    char *copy = arena_strdup(&arena, text);
    assert_non_null(copy);
    for (char *c = copy; *c; c++)
        *c = *c == '\'' ? '"' : *c == '`' ? '\'' : *c;
    return copy;
}

static json_t *parse_kept(const char *text)
{
    struct dq_error err;
    json_t *json = NULL;
    if (dq_json_parse(bytes_of(text), &json, &err) != DQ_OK)
        fail_with(test_printf("%s in:\n%s", err.message, text), __FILE__, __LINE__);
    return arena_keep(&arena, json);
}

json_t *test_json(const char *text)
{
    return parse_kept(requote(text));
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_path(const char *name)
{
    if (!scratch) {
        const char *parent = getenv("TMPDIR");
        scratch = mkdtemp(arena_printf(&arena, "%s/dqview-test-XXXXXX", parent ? parent : "/tmp"));
        assert_non_null(scratch);
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return test_printf("%s/%s", scratch, name);
}

const char *test_write_bytes(const char *name, struct bytes contents)
{
    const char *path = test_path(name);
    struct dq_error err;
    assert_ok(path_make_folders(path, (struct audience){0}, &err));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(contents.size == 0 || fwrite(contents.data, contents.size, 1, file) == 1);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *test_write(const char *name, const char *text)
{
    return test_write_bytes(name, bytes_of(text));
}

const char *test_write_json(const char *name, const char *text)
{
    return test_write(name, requote(text));
}

struct bytes test_read(const char *path)
{
    struct dq_error err;
    struct buffer contents = {0};
    assert_ok(file_read(path, SIZE_MAX, &contents, &err));
    struct bytes kept = {arena_copy(&arena, contents.data, contents.size), contents.size};
    buffer_free(&contents);
    return kept;
}

uint64_t test_random(uint64_t *state)
{
    return hash_mix(*state += UINT64_C(0x9E3779B97F4A7C15));
}

struct outcome test_shell(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *command = format_kept(format, args);
    va_end(args);
    /* A sanitizer's report must not look like dqview's own exit code 1. */
    int status = system(test_printf("ROOT=$PWD; cd '%s' && unset DQVIEW_HISTORY && export ROOT "
                                    "PATH=\"$ROOT/build/test:$PATH\" LC_ALL=C.UTF-8 "
                                    "ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 && "
                                    "{ %s\n} </dev/null >.stdout 2>.stderr",
                                    test_path(""), command));
    return (struct outcome){
        .code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = test_read(test_path(".stdout")).data,
        .err = test_read(test_path(".stderr")).data,
    };
}

json_t *outcome_json(struct outcome outcome)
{
    if (outcome.out[0] == '\0')
        fail_with(test_printf("no output; exit %d: %s", outcome.code, outcome.err), __FILE__,
                  __LINE__);
    return parse_kept(outcome.out);
}
