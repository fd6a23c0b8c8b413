#include "config_testing.h"

#include <stdio.h>

static void assert_located(arl_config *config, const char *named, const char *state_home,
                           const char *home, arl_store_kind kind, const char *address)
{
    assert_int_equal(arl_config_locate_store(config, named, state_home, home), ARL_OK);
    assert_int_equal(arl_config_store_kind(config), kind);
    assert_string_equal(arl_config_store_address(config), address);
}

TEST(the_key_wins_over_the_environment_and_that_over_the_default)
{
    const char *in_home = "/h/.local/state/agent-rate-limit/ledger.db";
    assert_int_equal(arl_config_store_kind(*state), ARL_STORE_MEMORY);
    assert_located(*state, NULL, NULL, NULL, ARL_STORE_MEMORY, "memory");
    assert_located(*state, "", "", "/h/", ARL_STORE_FILE, in_home);
    assert_located(*state, NULL, "relative", "/h", ARL_STORE_FILE, in_home);
    assert_located(*state, NULL, "/s", "/h", ARL_STORE_FILE, "/s/agent-rate-limit/ledger.db");
    assert_located(*state, "memory\r", "/s", "/h", ARL_STORE_MEMORY, "memory");
    assert_refused(*state, arl_config_locate_store(*state, "mem", "/s", "/h"),
                   "AGENT_RATE_LIMIT_STORE is \"mem\"");
    assert_int_equal(set(*state, "store", "~/a.db"), ARL_OK);
    assert_located(*state, "mem", "/s", "/h", ARL_STORE_FILE, "/h/a.db");
    assert_refused(*state, arl_config_locate_store(*state, NULL, NULL, NULL), "no home folder");
}

TEST(paths_of_every_system_are_kept)
{
    static const char *const paths[] = {
        "/a b/配额.db",   "./a.db",  "../a.db", "/me@work/a=b.db",
        "C:\\a\\b.db",    "d:/a.db", ".\\a.db", "\\\\server\\share\\a.db",
        "\\\\?\\C:\\a.db"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        assert_located(*state, paths[i], NULL, NULL, ARL_STORE_FILE, paths[i]);
        assert_string_equal(arl_config_store_label(*state), paths[i]);
    }
    assert_located(*state, "~\\a.db", NULL, "C:\\Users\\u", ARL_STORE_FILE, "C:\\Users\\u\\a.db");
    assert_located(*state, NULL, NULL, "C:\\Users\\u", ARL_STORE_FILE,
                   "C:\\Users\\u\\.local\\state\\agent-rate-limit\\ledger.db");
}

TEST(a_url_is_opened_whole_and_shown_without_its_password)
{
    static const char *const urls[][2] = {
        {"redis://host", "redis://host"},
        {"redis://[::1]:6379/2", "redis://[::1]:6379/2"},
        {"rediss://user:p%2Fw@host:6380/", "rediss://***@host:6380/"},
        {"redis://:p@w@host", "redis://***@host"},
        {"redis://:cHc=@host:1/3", "redis://***@host:1/3"}};
    for (size_t i = 0; i < COUNT(urls); i++) {
        assert_located(*state, urls[i][0], NULL, NULL, ARL_STORE_VALKEY, urls[i][0]);
        assert_string_equal(arl_config_store_label(*state), urls[i][1]);
    }
}

TEST(a_bad_store_is_told_why)
{
    static const char *const cases[][2] = {{"Memory", "not in lower case"},
                                           {"sqlite", "bare name"},
                                           {"data/a.db", "relative path"},
                                           {"~other/a.db", "relative path"},
                                           {"localhost:6379", "has no scheme"},
                                           {"postgres://host", "unknown scheme"},
                                           {"file:///a.db", "unknown scheme"},
                                           {"/var/lib/", "names a folder"},
                                           {"redis://", "names no host"},
                                           {"redis://[::1", "names no host"},
                                           {"redis://host:65536", "no port"},
                                           {"redis://host:", "no port"},
                                           {"redis://host/zero", "not of the form"},
                                           {"redis://host:1?password=pw", "redis://host:1?***"},
                                           {"redis://:a#b@host", "%23"},
                                           {"C:\temp", "single quotes"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_refused(*state, set(*state, "store", cases[i][0]), cases[i][1]);
    }
}

static void assert_no_secret(const char *shown)
{
    if (strchr(shown, 'Z')) {
        fail_msg("a password shows in <%s>", shown);
    }
}

TEST(no_message_or_label_shows_a_password)
{
    static const char *const forms[][2] = {
        {"redis://:", "@host"},         {"rediss://user:", "@host:1/2"},
        {"https://user:", "@host"},     {"redis:/:", "@host"},
        {"redis//user:", "@host"},      {"user:", "@host:6379"},
        {"store:redis://:", "@host"},   {"/redis://:", "@host"},
        {"redis://host?password=", ""}, {"host:6379,password=", ""}};
    uint64_t seed = 4;
    for (size_t round = 0; round < 3000; round++) {
        char password[8] = {0};
        for (int64_t i = 1 + random_below(&seed, sizeof password - 1); i-- > 0;) {
            password[i] = "ZZZZ@:/?#=[ 1"[random_below(&seed, 13)];
        }
        char text[64];
        const char *const *form = forms[round % COUNT(forms)];
        snprintf(text, sizeof text, "%s%s%s", form[0], password, form[1]);
        arl_config *config = arl_config_new();
        arl_config_locate_store(config, text, NULL, NULL);
        assert_no_secret(arl_config_store_label(config));
        assert_no_secret(arl_config_error(config));
        const char *const keys[] = {NULL, text, "Store", "url", "tpmLimit", "preset", "pool"};
        for (size_t i = 0; i < COUNT(keys); i++) {
            assert_int_equal(set(config, keys[i], text), ARL_ERR_INVALID);
            assert_no_secret(arl_config_error(config));
        }
        arl_config_free(config);
    }
    static const char *const cases[][2] = {{"store", "redis://user:ZZ"},
                                           {"store", "redis://:ZZ"},
                                           {"apiKey", "sk-ZZ"},
                                           {"storePass", "ZZ"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(set(*state, cases[i][0], cases[i][1]), ARL_ERR_INVALID);
        assert_no_secret(arl_config_error(*state));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONFIG_TEST(the_key_wins_over_the_environment_and_that_over_the_default),
        CONFIG_TEST(paths_of_every_system_are_kept),
        CONFIG_TEST(a_url_is_opened_whole_and_shown_without_its_password),
        CONFIG_TEST(a_bad_store_is_told_why),
        CONFIG_TEST(no_message_or_label_shows_a_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
