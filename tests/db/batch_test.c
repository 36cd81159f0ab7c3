#include <pthread.h>

#include "db/sql.h"
#include "tests/support/support.h"

struct other_writer {
    struct history *history;
    atomic_bool has_written;
};

static void *write_once(void *argument)
{
    struct other_writer *other = argument;
    struct dq_error err;
    other->has_written = history_set_store(other->history, "a", true, &err) == DQ_OK;
    return NULL;
}

static void another_writer_gets_in_between_batches_that_never_pause(void)
{
    enum { BATCHES = 100, EACH_MS = 100 };
    struct dq_error err;
    struct history *history = NULL;
    struct other_writer other = {0};
    pthread_t thread = 0;
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &history, &err));
    assert_ok(history_open(test_path("history.db"), HISTORY_WRITE, &other.history, &err));
    int batches = 0;
    for (; batches < BATCHES && !other.has_written; batches++) {
        assert_ok(history_begin_batch(history, &err));
        if (batches == 0)
            assert_int_equal(pthread_create(&thread, NULL, write_once, &other), 0);
        sqlite3_sleep(EACH_MS);
        assert_ok(history_end_batch(history, DQ_OK, &err));
    }
    pthread_join(thread, NULL);
    assert_true(batches < BATCHES);
    history_close(other.history);
    history_close(history);
}

TESTS(TEST(another_writer_gets_in_between_batches_that_never_pause))
