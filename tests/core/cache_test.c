#include "base/cache.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 4096 };

static cache cache_of(uint64_t blocks)
{
    return (cache){ scratch_path("made/on/demand"), "owner", blocks * BLOCK };
}

static void put(const cache *store, const char *key, const char *value)
{
    cache_write(store, key, strlen(key), value, strlen(value));
}

static bool holds(const cache *store, const char *key, const char *wanted)
{
    size_t bytes;
    char *value = cache_read(store, key, strlen(key), &bytes);
    const bool found = value != NULL;
    if (found) {
        ck_assert_uint_eq(bytes, strlen(wanted));
        ck_assert_mem_eq(value, wanted, bytes);
    }
    free(value);
    return found;
}

static const char *only_entry(void)
{
    static glob_t found;
    ck_assert_int_eq(glob(scratch_path("made/on/demand/*"), 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, 1);
    return found.gl_pathv[0];
}

START_TEST(keys_and_owners_are_kept_apart)
{
    const cache store = cache_of(8), other = { store.folder, "other", store.max_bytes };
    put(&store, "key", "first");
    put(&store, "key", "second");
    put(&store, "empty", "");
    ck_assert(holds(&store, "key", "second") && holds(&store, "empty", ""));
    ck_assert(!holds(&store, "ke", "") && !holds(&other, "key", ""));
}
END_TEST

START_TEST(any_damage_is_a_miss)
{
    const cache store = cache_of(8);
    put(&store, "key", "a value of some length");
    const char *path = only_entry();
    size_t bytes;
    const char *whole = read_whole_file(path, &bytes);
    const int file = open(path, O_WRONLY);
    for (size_t at = 0; at < bytes; at++) {
        ck_assert_int_eq(pwrite(file, &(char){ (char)(whole[at] ^ 0x10) }, 1, (off_t)at), 1);
        ck_assert_msg(!holds(&store, "key", ""), "byte %zu is not checked", at);
        ck_assert_int_eq(ftruncate(file, (off_t)at), 0);
        ck_assert_msg(!holds(&store, "key", ""), "%zu bytes pass for the whole", at);
        ck_assert_int_eq(pwrite(file, whole, bytes, 0), bytes);
    }
    close(file);
    ck_assert(holds(&store, "key", "a value of some length"));
}
END_TEST

START_TEST(an_entry_that_anyone_could_have_written_is_a_miss)
{
    const cache store = cache_of(8);
    put(&store, "key", "value");
    ck_assert_int_eq(chmod(only_entry(), 0666), 0);
    ck_assert(!holds(&store, "key", ""));
}
END_TEST

START_TEST(the_entry_unused_for_longest_goes_first)
{
    const cache store = cache_of(2);
    const struct timespec long_ago[2] = { { 1, 0 }, { 1, 0 } }, lately[2] = { { 2, 0 }, { 2, 0 } };
    put(&store, "used", "1");
    const char *used = only_entry();
    put(&store, "unused", "2");
    glob_t both;
    ck_assert_int_eq(glob(scratch_path("made/on/demand/*"), 0, NULL, &both), 0);
    for (size_t i = 0; i < both.gl_pathc; i++)
        utimensat(AT_FDCWD, both.gl_pathv[i], strcmp(both.gl_pathv[i], used) ? lately : long_ago,
                  0);
    globfree(&both);
    const char *foreign = scratch_text("made/on/demand/notes.txt", "mine");

    ck_assert(holds(&store, "used", "1"));
    put(&store, "new", "3");
    ck_assert(holds(&store, "used", "1") && holds(&store, "new", "3"));
    ck_assert(!holds(&store, "unused", ""));
    ck_assert_str_eq(read_whole_file(foreign, NULL), "mine");
}
END_TEST

START_TEST(an_entry_too_large_for_the_cache_evicts_nothing)
{
    static const char large[BLOCK];
    const cache store = cache_of(1);
    put(&store, "small", "1");
    cache_write(&store, "large", strlen("large"), large, sizeof large);
    ck_assert(holds(&store, "small", "1") && !holds(&store, "large", ""));
}
END_TEST

START_TEST(a_folder_that_cannot_be_made_holds_nothing)
{
    scratch_text("made", "a file is in the way");
    const cache store = cache_of(8), off = { NULL, "owner", BLOCK };
    put(&store, "key", "value");
    put(&off, "key", "value");
    ck_assert(!holds(&store, "key", "") && !holds(&off, "key", ""));
}
END_TEST

/* Each value is one byte, repeated a number of times that depends on the byte. */
static bool sees_only_whole_values(const cache *store, char own)
{
    static char value[100 * 128];
    memset(value, own, sizeof value);
    for (int round = 0; round < 100; round++) {
        cache_write(store, "key", 3, value, 100 * (size_t)own);
        size_t bytes;
        char *seen = cache_read(store, "key", 3, &bytes);
        const bool whole =
            seen && bytes == 100 * (size_t)*seen && !memcmp(seen, seen + 1, bytes - 1);
        free(seen);
        if (!whole)
            return false;
    }
    return true;
}

START_TEST(processes_share_a_key)
{
    const cache store = cache_of(100);
    const pid_t child = fork();
    if (!child)
        _exit(!sees_only_whole_values(&store, 'a'));
    ck_assert(sees_only_whole_values(&store, 'z'));
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    only_entry();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cache");
    ADD_TEST(suite, keys_and_owners_are_kept_apart);
    ADD_TEST(suite, any_damage_is_a_miss);
    ADD_TEST(suite, an_entry_that_anyone_could_have_written_is_a_miss);
    ADD_TEST(suite, the_entry_unused_for_longest_goes_first);
    ADD_TEST(suite, an_entry_too_large_for_the_cache_evicts_nothing);
    ADD_TEST(suite, a_folder_that_cannot_be_made_holds_nothing);
    ADD_TEST(suite, processes_share_a_key);
    return suite;
}
