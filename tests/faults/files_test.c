/* Files that fill up, change, vanish or refuse, and waits that the user gives up on. */
#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/faults.h"

#define UNRECORDED " --schema orders.json --no-record"

static void check_full(struct outcome outcome, struct outcome unharmed)
{
    assert_no_litter();
    if (outcome.code == unharmed.code)
        assert_string_equal(outcome.out, unharmed.out);
    else
        assert_could_not_run(outcome, "No space left on device");
}

static void scratch_files_that_fill_up_stop_the_run(void)
{
    fault_write_orders(150000, false);
    test_shell("gzip -1 < orders.csv > orders.csv.gz");
    test_shell("LC_ALL=C sort -r orders.csv > unordered.csv");
    const char *const commands[] = {
        SANITIZED " validate - < orders.csv" UNRECORDED,
        SANITIZED " validate orders.csv.gz" UNRECORDED,
        SANITIZED " validate unordered.csv --memory 1M" UNRECORDED,
        SANITIZED " profile orders.csv --memory 1M",
    };
    for (size_t i = 0; i < DQ_COUNT(commands); i++)
        assert_true(fault_try(&(struct trial){"disk", NULL, commands[i], 3, check_full}) > 0);
}

static void a_report_that_cannot_be_written_is_no_pass(void)
{
    fault_write_orders(10, false);
    assert_could_not_run(test_shell("FAULT=disk FAULT_AT=1 " SANITIZED
                                    " validate orders.csv --report report.json" UNRECORDED),
                         "report.json: No space left on device");
    assert_no_litter();
    assert_could_not_run(test_shell("dqview validate orders.csv > /dev/full" UNRECORDED),
                         "cannot write the output");
}

/* A change that comes early enough is no fault: the answer is then the changed file's. */
static void check_changed(struct outcome outcome, struct outcome unharmed)
{
    (void)unharmed;
    if (strstr(outcome.err, "while it was read")) {
        assert_could_not_run(outcome, "data: the source ");
        return;
    }
    struct outcome settled = test_shell(FAST " validate data" UNRECORDED);
    assert_int_equal(outcome.code, settled.code);
    assert_string_equal(outcome.out, settled.out);
}

static void a_source_that_changes_under_the_reader_gets_no_verdict(void)
{
    static const char *const changes[] = {
        "echo 1,1,web >> $DATA", "truncate -s 100 $DATA", "cp $DATA new && mv new $DATA",
        "printf 7 | dd of=$DATA bs=1 seek=19 conv=notrunc status=none", "rm $DATA"};
    static const char *const originals[] = {"orders.csv",
                                            "\"$ROOT\"/tests/data/parquet/types.parquet"};
    fault_write_orders(30000, false);
    for (size_t i = 0; i < DQ_COUNT(changes) * DQ_COUNT(originals); i++) {
        const char *prepare = test_printf(
            "export DATA=data FAULT_COMMAND='%s' && cp %s data && touch -t 202001010000 data",
            changes[i % DQ_COUNT(changes)], originals[i / DQ_COUNT(changes)]);
        struct trial trial = {"shell", prepare, FAST " validate data" UNRECORDED, 6, check_changed};
        assert_true(fault_try(&trial) > 0);
    }
}

static void a_closed_pipe_is_an_error_after_the_run_is_recorded(void)
{
    fault_write_orders(10, false);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_could_not_run(test_shell("rm -f history.db; dqview" VALIDATE_ORDERS " >&%d", ends[1]),
                         "cannot write the output: Broken pipe");
    close(ends[1]);
    assert_contains(test_shell("dqview show 1").out, "passed");
}

enum { NOBODY = 65534 };

/* Starts dqview in the scratch folder, and never as root, whom no file refuses. */
static pid_t start(int input, char *const *arguments)
{
    int program = open("build/faults/fast", O_RDONLY | O_CLOEXEC);
    int messages = open(test_write("messages", ""), O_WRONLY | O_CLOEXEC);
    assert_int_equal(test_shell("chmod -R a+rX .").code, 0);
    const char *folder = test_path("");
    pid_t child = fork();
    if (child == 0) {
        if (dup2(input, STDIN_FILENO) >= 0 && dup2(messages, STDOUT_FILENO) >= 0 &&
            dup2(messages, STDERR_FILENO) >= 0 && chdir(folder) == 0 &&
            (geteuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0)))
            fexecve(program, arguments, (char *[]){NULL});
        _exit(127);
    }
    close(program);
    close(messages);
    assert_true(child > 0);
    return child;
}

static struct outcome finish(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return (struct outcome){.code =
                                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            .err = test_read(test_path("messages")).data};
}

#define VALIDATE(data) ((char *[]){"dqview", "validate", data, "--schema", "orders.json", NULL})

static void a_read_only_history_is_read_but_is_never_a_pass(void)
{
    static const char *const locks[] = {"chmod 777 .; chmod 444 history.db",
                                        "chmod 666 history.db; chmod 555 ."};
    fault_write_orders(10, false);
    test_shell("rm -f history.db; dqview" VALIDATE_ORDERS "; cp history.db before.db");
    for (size_t i = 0; i < DQ_COUNT(locks); i++) {
        test_shell("touch messages; %s", locks[i]);
        struct outcome written = finish(start(STDIN_FILENO, VALIDATE("orders.csv")));
        struct outcome shown = finish(start(STDIN_FILENO, (char *[]){"dqview", "show", "1", NULL}));
        assert_int_equal(test_shell("chmod 777 . && cmp history.db before.db").code, 0);
        assert_could_not_run(written, "the run was not recorded");
        assert_could_not_run(written, "read-only");
        assert_int_equal(shown.code, 0);
    }
    assert_no_litter();
}

/* Sends SIGINT once the child handles it and is asleep. */
static struct outcome interrupt_when_waiting(pid_t child)
{
    const char *path = test_printf("/proc/%d/status", child);
    for (bool waiting = false; !waiting; usleep(2000)) {
        const char *status = test_read(path).data, *caught = strstr(status, "SigCgt:");
        assert_non_null(caught);
        waiting = strstr(status, "State:\tZ") ||
                  (strstr(status, "State:\tS") &&
                   strtoull(caught + strlen("SigCgt:"), NULL, 16) >> (SIGINT - 1) & 1);
    }
    assert_int_equal(kill(child, SIGINT), 0);
    return finish(child);
}

static void ctrl_c_ends_a_wait_for_input(void)
{
    fault_write_orders(10, false);
    test_shell("rm -f history.db; chmod 777 .; mkfifo fifo");
    const char *empty = fault_history_state();
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_int_equal(write(ends[1], "id,amount,platform\n", 19), 19);
    test_shell("chmod 666 history.db");
    assert_could_not_run(interrupt_when_waiting(start(ends[0], VALIDATE("-"))), "cancelled");
    assert_could_not_run(interrupt_when_waiting(start(ends[0], VALIDATE("fifo"))), "cancelled");
    close(ends[0]);
    close(ends[1]);
    assert_string_equal(fault_history_state(), empty);
}

static void ctrl_c_ends_a_wait_for_the_history(void)
{
    static const char *const locks[] = {"BEGIN IMMEDIATE", "BEGIN EXCLUSIVE",
                                        "BEGIN; SELECT * FROM runs"};
    fault_write_orders(10, false);
    test_shell("rm -f history.db; dqview" VALIDATE_ORDERS "; chmod 777 . history.db");
    const char *before = fault_history_state();
    for (size_t i = 0; i < DQ_COUNT(locks); i++) {
        sqlite3 *other = NULL;
        assert_int_equal(sqlite3_open(test_path("history.db"), &other), SQLITE_OK);
        assert_int_equal(sqlite3_exec(other, locks[i], NULL, NULL, NULL), SQLITE_OK);
        struct outcome outcome =
            interrupt_when_waiting(start(STDIN_FILENO, VALIDATE("orders.csv")));
        sqlite3_close(other);
        assert_could_not_run(outcome, "cancelled");
        assert_no_litter();
        assert_string_equal(fault_history_state(), before);
    }
}

TESTS(TEST(scratch_files_that_fill_up_stop_the_run),
      TEST(a_report_that_cannot_be_written_is_no_pass),
      TEST(a_source_that_changes_under_the_reader_gets_no_verdict),
      TEST(a_closed_pipe_is_an_error_after_the_run_is_recorded),
      TEST(a_read_only_history_is_read_but_is_never_a_pass), TEST(ctrl_c_ends_a_wait_for_input),
      TEST(ctrl_c_ends_a_wait_for_the_history))
