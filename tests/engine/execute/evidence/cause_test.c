#include "tests/support/runs.h"

static const char schema[] =
    "{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
    " {'name': 'amount', 'type': 'Int64', 'checks': ['min=0']}, {'name': 'status', 'type': "
    "'String'},"
    " {'name': 'platform', 'type': 'String'}, {'name': 'version', 'type': 'String'},"
    " {'name': 'store', 'type': 'Int64', 'nullable': true}, {'name': 'second', 'type': 'Int64'},"
    " {'name': 'email', 'type': 'String', 'sensitive': true}]}";

struct order {
    unsigned id, platform, version, store, second, customer, luck;
};

/* Returns how many copies of the order are written; negative for one with a bad amount. */
typedef int fault(const struct order *order);

static struct run *run_with(fault *planted, uint64_t seed)
{
    static const char *const platforms[] = {"android", "ios", "web"};
    struct buffer csv = {0};
    buffer_puts(&csv, "id,amount,status,platform,version,store,second,email\n");
    for (unsigned id = 0; id < 3000; id++) {
        struct order order = {id,
                              test_random(&seed) % 3,
                              test_random(&seed) % 4,
                              test_random(&seed) % 20,
                              test_random(&seed) % 3600,
                              test_random(&seed) % 12,
                              test_random(&seed) % 1000};
        const char *status = test_random(&seed) % 5 ? "paid" : "open";
        int copies = planted(&order);
        for (int i = 0; i < DQ_MAX(copies, 1); i++)
            buffer_printf(&csv, "%u,%d,%s,%s,4.%u,%.0u,%u,c%u@example.com\n", id * 7919 % 3001,
                          copies < 0 ? -5 : 5, status, platforms[order.platform], order.version,
                          order.store, order.second, order.customer);
    }
    const char *path = test_write_bytes("orders.csv", buffer_bytes(&csv));
    buffer_free(&csv);
    return test_validate(path, schema, 1);
}

static const char *described(const json_t *cause)
{
    struct buffer text = {0};
    cause_describe(&text, cause);
    return arena_take_text(test_arena(), &text);
}

static const char *cause_of(fault *planted, const char *rule, uint64_t seed)
{
    struct run *run = run_with(planted, seed);
    assert_true(test_rule(run, rule)->failed >= 5);
    const char *cause = described(test_rule(run, rule)->cause);
    run_free(run);
    return cause;
}

static int one_release(const struct order *order)
{
    return order->platform == 0 && order->version == 2 ? -1 : 1;
}

static int one_release_and_noise(const struct order *order)
{
    return order->luck < 3 ? -1 : one_release(order);
}

static void a_planted_pair_is_found(void)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        const char *cause =
            cause_of(seed % 2 ? one_release : one_release_and_noise, "amount|min", seed);
        assert_contains(cause, "platform = 'android'");
        assert_contains(cause, "version = '4.2'");
        assert_int_equal(strlen(cause), strlen("platform = 'android' and version = '4.2'"));
    }
}

static int rarely(const struct order *order)
{
    return order->luck < 6 ? -1 : 1;
}

static int often(const struct order *order)
{
    return order->luck < 200 ? -1 : 1;
}

static int mostly(const struct order *order)
{
    return order->luck < 900 ? -1 : 1;
}

static int random_copies(const struct order *order)
{
    return order->luck < 4 ? 6 : 1;
}

static void scattered_failures_have_no_cause(void)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        assert_string_equal(cause_of(rarely, "amount|min", seed), "");
        assert_string_equal(cause_of(often, "amount|min", seed), "");
        assert_string_equal(cause_of(mostly, "amount|min", seed), "");
        assert_string_equal(cause_of(random_copies, "primary_key", seed), "");
    }
}

static int retry(const struct order *order)
{
    return order->second >= 1200 && order->second < 1620 ? 2 : 1;
}

static void a_retry_is_a_window_of_time(void)
{
    struct run *run = run_with(retry, 1);
    const json_t *cause = test_rule(run, "primary_key")->cause;
    assert_int_equal(json_array_size(cause), 1);
    assert_json(dq_json_member(json_array_get(cause, 0), "column"), "'second'");
    assert_in_range(test_number(json_array_get(cause, 0), "min"), 1200, 1230);
    assert_in_range(test_number(json_array_get(cause, 0), "max"), 1590, 1619);
    run_free(run);
}

static int two_faults(const struct order *order)
{
    return order->store == 0 ? -1 : one_release(order);
}

static void a_second_cause_is_found_in_the_rest(void)
{
    struct run *run = run_with(two_faults, 3);
    const struct rule_result *rule = test_rule(run, "amount|min");
    const char *both = test_printf("%s; %s", described(rule->cause), described(rule->second_cause));
    assert_contains(both, "store is null");
    assert_contains(both, "platform = 'android'");
    assert_contains(both, "version = '4.2'");
    run_free(run);
}

static int one_customer(const struct order *order)
{
    return order->customer == 7 ? -1 : 1;
}

static void a_sensitive_column_is_never_the_cause(void)
{
    assert_string_equal(cause_of(one_customer, "amount|min", 1), "");
}

TESTS(TEST(a_planted_pair_is_found), TEST(scattered_failures_have_no_cause),
      TEST(a_retry_is_a_window_of_time), TEST(a_second_cause_is_found_in_the_rest),
      TEST(a_sensitive_column_is_never_the_cause))
