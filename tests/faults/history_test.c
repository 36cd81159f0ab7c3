/* A write to the history that is killed, interrupted or out of room happens whole or not at all. */
#include <sys/stat.h>

#include "tests/faults/faults.h"

#define RECORD FAST VALIDATE_ORDERS " --partition p1"
#define NEW_HISTORY "rm -f history.db history.db-journal"
#define USED_HISTORY NEW_HISTORY " && cp used.db history.db"

static const char *before, *after;

static void assert_before_or_after(const char *state)
{
    if (strcmp(state, before) != 0)
        assert_string_equal(state, after);
}

/* Returns how many of the tries the fault stopped. */
static size_t try_writing(struct trial trial)
{
    test_shell("%s", trial.prepare);
    before = fault_history_state();
    assert_in_range(test_shell("%s", trial.command).code, 0, 1);
    after = fault_history_state();
    assert_string_not_equal(before, after);
    return fault_try(&trial);
}

static void use_history(void)
{
    fault_write_orders(20000, true);
    test_shell(NEW_HISTORY "; for p in 1 1 1 1 2 2 2 3; do " FAST VALIDATE_ORDERS
                           " --partition p$p; done; mv history.db used.db");
}

static void check_killed(struct outcome outcome, struct outcome unharmed)
{
    (void)outcome, (void)unharmed;
    assert_before_or_after(fault_history_state());
}

/* A sweep kills it more often. */
static void kill_during(const char *prepare, const char *command,
                        void (*check)(struct outcome outcome, struct outcome unharmed))
{
    assert_true(try_writing((struct trial){"kill", prepare, command, 50, check}) >= 50);
}

static void two_hundred_kills_leave_every_run_whole_or_absent(void)
{
    use_history();
    kill_during(NEW_HISTORY, RECORD, check_killed);
    kill_during(USED_HISTORY, RECORD, check_killed);
    kill_during(USED_HISTORY, RECORD " --replace", check_killed);
    kill_during(USED_HISTORY, FAST " prune --keep 1", check_killed);
}

static const char *incidents_of_first_version;

/* The next writer finishes the upgrade, and nobody is told of the old incidents as new. */
static void check_upgrade_killed(struct outcome outcome, struct outcome unharmed)
{
    check_killed(outcome, unharmed);
    assert_int_equal(test_shell(FAST " prune --keep 1000").code, 0);
    assert_string_equal(test_shell(FAST " status orders").out, incidents_of_first_version);
    assert_lacks(test_shell(FAST " events --format json").out, "\"orders\"");
}

static void a_killed_upgrade_loses_nothing(void)
{
    const char *prepare =
        NEW_HISTORY " && cp \"$ROOT\"/tests/compatibility/history-1.db history.db";
    fault_write_orders(100, true);
    incidents_of_first_version = test_shell("%s; " FAST " status orders", prepare).out;
    assert_contains(incidents_of_first_version, "open incidents");
    kill_during(prepare, RECORD " --asset other", check_upgrade_killed);
}

/* A verdict is given exactly when the run was recorded. */
static void check_stopped(struct outcome outcome, struct outcome unharmed, const char *words)
{
    assert_no_litter();
    if (outcome.code != unharmed.code)
        assert_could_not_run(outcome, words);
    bool pruned = strstr(outcome.err, "pruned, but the space was not freed");
    assert_string_equal(fault_history_state(),
                        outcome.code == unharmed.code || pruned ? after : before);
}

static void check_full(struct outcome outcome, struct outcome unharmed)
{
    check_stopped(outcome, unharmed, "disk is full");
}

static void a_full_disk_is_never_a_pass(void)
{
    use_history();
    fault_write_orders(20000, false);
    const char *const cases[][2] = {
        {NEW_HISTORY, RECORD}, {USED_HISTORY, RECORD}, {USED_HISTORY, FAST " prune --keep 1"}};
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_true(try_writing((struct trial){"disk", cases[i][0], cases[i][1], 15, check_full}));
}

static void a_limit_on_file_size_is_a_full_disk(void)
{
    fault_write_orders(10, false);
    assert_could_not_run(test_shell(NEW_HISTORY "; ulimit -f 8; " RECORD), "history.db");
    assert_no_litter();
    assert_int_equal(test_shell(RECORD).code, 0);
}

static void check_interrupted(struct outcome outcome, struct outcome unharmed)
{
    check_stopped(outcome, unharmed, "cancelled");
}

static void ctrl_c_records_nothing_or_comes_too_late(void)
{
    use_history();
    assert_true(try_writing((struct trial){"interrupt", USED_HISTORY,
                                           RECORD " --report report.json", 30, check_interrupted}));
}

static off_t history_size(void)
{
    struct stat about;
    assert_int_equal(stat(test_path("history.db"), &about), 0);
    return about.st_size;
}

static void pruning_gives_the_space_back(void)
{
    fault_write_orders(20000, true);
    test_shell(NEW_HISTORY "; " RECORD);
    off_t one_run = history_size();
    test_shell("for i in $(seq 20); do " RECORD "; done");
    assert_true(history_size() > one_run + 50000);
    assert_int_equal(test_shell(FAST " prune --keep 1").code, 0);
    assert_true(history_size() <= one_run);
    json_t *runs = outcome_json(test_shell(FAST " runs --format json"));
    assert_int_equal(json_array_size(runs), 1);
    assert_json(dq_json_member(json_array_get(runs, 0), "run"), "21");
    assert_no_litter();
}

TESTS(TEST(a_killed_upgrade_loses_nothing), TEST(two_hundred_kills_leave_every_run_whole_or_absent),
      TEST(a_full_disk_is_never_a_pass), TEST(a_limit_on_file_size_is_a_full_disk),
      TEST(ctrl_c_records_nothing_or_comes_too_late), TEST(pruning_gives_the_space_back))
