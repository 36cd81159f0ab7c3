#include "engine/io/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/support.h"

static void a_file_is_replaced_whole_or_not_at_all(void)
{
    struct dq_error err;
    struct staged_file file;
    const char *path = test_write("folder/report", "old");
    assert_ok(staged_file_open(&file, path, &err));
    assert_ok(file_write_all(file.fd, path, "half", 4, &err));
    staged_file_close(&file);
    assert_string_equal(test_read(path).data, "old");
    assert_ok(file_replace(path, bytes_of("new"), &err));
    assert_string_equal(test_shell("ls -A folder; cat folder/report").out, "report\nnew");
}

static void a_pipe_is_written_to_and_not_replaced(void)
{
    struct dq_error err;
    struct stat about;
    char received[8] = "";
    const char *path = test_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_ok(file_replace(path, bytes_of("report"), &err));
    assert_int_equal(read(reader, received, sizeof received - 1), 6);
    assert_string_equal(received, "report");
    assert_true(stat(path, &about) == 0 && S_ISFIFO(about.st_mode));
    close(reader);
}

TESTS(TEST(a_file_is_replaced_whole_or_not_at_all), TEST(a_pipe_is_written_to_and_not_replaced))
