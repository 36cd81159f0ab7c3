/* A history names a host. The test listens there, and counts who comes. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/run/validate.h"
#include "tests/support/screen.h"

static int listener;
static atomic_int visitors;

static void *turn_away(void *unused)
{
    static const char answer[] =
        "HTTP/1.1 404 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    char request[4096];
    for (int visitor; (visitor = accept(listener, NULL, NULL)) >= 0; close(visitor)) {
        visitors++;
        if (read(visitor, request, sizeof request) < 0 ||
            write(visitor, answer, strlen(answer)) < 0)
            break;
    }
    return unused;
}

static const char *listen_on_loopback(pthread_t *thread)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, 8), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(pthread_create(thread, NULL, turn_away, NULL), 0);
    return test_printf("127.0.0.1:%d", ntohs(address.sin_port));
}

static void record_a_run_of(const char *address)
{
    struct dq_error err;
    struct run *run = NULL;
    struct run_context context = {0};
    struct request request = {
        .source = {.paths = &address, .n_paths = 1},
        .schema = test_json("{'name': 'far', 'columns': [{'name': 'id', 'type': 'Int64'}]}")};
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &context.history, &err));
    assert_refused(validate(&request, &context, &run, &err), "404");
    run_free(run);
    history_close(context.history);
}

static void a_host_is_shown_before_it_is_first_contacted(void)
{
    pthread_t thread;
    setenv("no_proxy", "127.0.0.1", true);
    const char *host = listen_on_loopback(&thread);
    record_a_run_of(test_printf("http://%s/far.csv", host));
    visitors = 0;

    screen_open(test_path("history.db"), 100, 24);
    assert_contains(screen_press("2<Enter>"), "not asked");
    assert_contains(screen_press("v"), test_printf("The data is at %s.", host));
    assert_contains(screen_press("<Enter>"), "Cancelled; nothing was written.");
    assert_contains(screen_press("v"), "Connect");
    assert_contains(screen_press("<Esc>"), "Cancelled; nothing was written.");
    assert_int_equal(visitors, 0);

    screen_press("v");
    assert_contains(screen_press("y<Enter>"), "Nothing was validated");
    assert_int_equal(visitors, 1);
    assert_contains(screen_press("v"), "Nothing was validated");
    screen_wait(3600);
    assert_contains(screen_press("j"), "not asked");
    assert_int_equal(visitors, 2);

    shutdown(listener, SHUT_RDWR);
    pthread_join(thread, NULL);
    close(listener);
}

TESTS(TEST(a_host_is_shown_before_it_is_first_contacted))
