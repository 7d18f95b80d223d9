#include "base/async_worker.h"
#include "base/system/cores.h"
#include "base/team.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

static void describe(size_t cpu, const char *name, const char *text)
{
    char path[96];
    (void)snprintf(path, sizeof path, "cpu%zu/%s", cpu, name);
    if (text)
        (void)scratch_text(path, text);
    cores_folder = scratch_folder();
}

static const struct chip {
    const char *why;
    const char *capacity[4], *siblings[4];
    unsigned allowed, big;
    int cores;
} chips[] = {
    { "small cores are left out", { "414", "414", "1024", "1024" }, { 0 }, 0xf, 0xc, 2 },
    { "middle cores are kept", { "260", "760", "760", "1024" }, { 0 }, 0xf, 0xe, 3 },
    { "only small cores are allowed", { "414", "414", "1024", "1024" }, { 0 }, 0x3, 0x3, 2 },
    { "hardware threads count once", { 0 }, { "0,2", "1,3", "0,2", "1,3" }, 0xf, 0xf, 2 },
    { "a sandbox hides every file", { 0 }, { 0 }, 0xf, 0xf, 4 },
};

START_TEST(finds_the_big_cores)
{
    const struct chip *chip = &chips[_i];
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (size_t cpu = 0; cpu < 4; cpu++) {
        describe(cpu, "cpu_capacity", chip->capacity[cpu]);
        describe(cpu, "topology/thread_siblings_list", chip->siblings[cpu]);
        if (chip->allowed >> cpu & 1)
            CPU_SET(cpu, &cpus);
    }
    cores_keep_big(&cpus);
    for (size_t cpu = 0; cpu < 4; cpu++)
        ck_assert_msg(!CPU_ISSET(cpu, &cpus) == !(chip->big >> cpu & 1), "%s: CPU %zu", chip->why,
                      cpu);
    ck_assert_int_eq(cores_count(&cpus), chip->cores);
}
END_TEST

/* The CPU that the test runs on becomes the only big one. */
static size_t describe_one_big_core(void)
{
    const size_t cpu = (size_t)sched_getcpu();
    describe(cpu, "cpu_capacity", "1024\n");
    return cpu;
}

START_TEST(shares_out_a_big_cores_caches)
{
    static const char *const files[][2] = {
        { "cache/index0/level", "1\n" },
        { "cache/index0/type", "Instruction\n" },
        { "cache/index0/size", "48K\n" },
        { "cache/index1/level", "1\n" },
        { "cache/index1/type", "Data\n" },
        { "cache/index1/size", "32K\n" },
        { "cache/index2/level", "2\n" },
        { "cache/index2/size", "1024K\n" },
        { "cache/index2/shared_cpu_list", "0-2,8\n" },
    };
    const size_t cpu = describe_one_big_core();
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        describe(cpu, files[i][0], files[i][1]);
    ck_assert_uint_eq(cores_cache_bytes(1, 8), 32 << 10);
    ck_assert_uint_eq(cores_cache_bytes(2, 8), 256 << 10);
    ck_assert_uint_eq(cores_cache_bytes(2, 1), 1024 << 10);
    ck_assert_uint_eq(cores_cache_bytes(3, 8), 0);
}
END_TEST

START_TEST(reads_a_big_cores_id)
{
    const size_t cpu = describe_one_big_core();
    char text[256];
    (void)snprintf(text, sizeof text,
                   "processor\t: %zu\nCPU implementer\t: 0x41\nCPU part\t: 0xd03\n\n"
                   "processor\t: %zu\nCPU implementer\t: 0x51\nCPU part\t: 0x805\n",
                   cpu + 1, cpu);
    cores_cpuinfo = "absent";
    ck_assert_uint_eq(cores_midr(), 0);
    cores_cpuinfo = scratch_text("cpuinfo", text);
    ck_assert_uint_eq(cores_midr(), 0x51008050);
    describe(cpu, "regs/identification/midr_el1", "0x00000000414fd0b1\n");
    ck_assert_uint_eq(cores_midr(), 0x4100d0b0);
}
END_TEST

typedef struct sighting {
    cpu_set_t cpus;
    atomic_bool made;
} sighting;

/* The caller waits, so that it cannot take the worker's piece. */
static void note_affinity(void *context, int32_t piece, int32_t member)
{
    sighting *worker = context;
    (void)member;
    if (piece == 1) {
        (void)sched_getaffinity(0, sizeof worker->cpus, &worker->cpus);
        worker->made = true;
    }
    while (!worker->made)
        (void)sched_yield();
}

START_TEST(workers_keep_to_big_cores_if_there_are_enough)
{
    cpu_set_t allowed, big;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&big);
    const int wanted = _i + 1;
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&big) < wanted; cpu++)
        if (CPU_ISSET(cpu, &allowed)) {
            describe(cpu, "cpu_capacity", "1024\n");
            CPU_SET(cpu, &big);
        }
    sighting worker = { 0 };
    plait_team *team = team_new(2, NULL, 0);
    team->run(team, 2, note_affinity, &worker);
    team_free(team);
    ck_assert(CPU_EQUAL(&worker.cpus, CPU_COUNT(&big) == 2 ? &big : &allowed));
}
END_TEST

static void note_own_affinity(void *cpus)
{
    (void)sched_getaffinity(0, sizeof(cpu_set_t), cpus);
}

START_TEST(threads_do_not_inherit_a_pinned_callers_cpu)
{
    cpu_set_t allowed, one, of_async;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cores_folder = scratch_folder();

    sighting worker = { 0 };
    plait_team *team = team_new(2, NULL, 0);
    team->run(team, 2, note_affinity, &worker);
    team_free(team);
    ck_assert(CPU_EQUAL(&worker.cpus, &allowed));

    async_worker async = { 0 };
    ck_assert(async_worker_start(&async, note_own_affinity, &of_async));
    async_worker_wait(&async);
    async_worker_close(&async);
    ck_assert(CPU_EQUAL(&of_async, &allowed));
}
END_TEST

static const struct quota {
    const char *why, *memberships, *files[2][2];
    long cpus;
} quotas[] = {
    { "version 2, at the root", "0::/\n", { { "cpu.max", "350000 100000\n" } }, 3 },
    { "version 2, set further up",
      "0::/a/b\n",
      { { "a/b/cpu.max", "max 100000\n" }, { "a/cpu.max", "100000 100000\n" } },
      1 },
    { "version 2, the least counts",
      "0::/a/b\n",
      { { "a/b/cpu.max", "200000 100000\n" }, { "cpu.max", "400000 100000\n" } },
      2 },
    { "version 1",
      "3:cpuset:/x\n2:cpuacct,cpu:/a\n0::/\n",
      { { "cpu/a/cpu.cfs_quota_us", "50000\n" }, { "cpu/a/cpu.cfs_period_us", "50000\n" } },
      1 },
    { "version 1, in a container",
      "2:cpu:/docker/1f\n",
      { { "cpu/cpu.cfs_quota_us", "200000\n" }, { "cpu/cpu.cfs_period_us", "100000\n" } },
      2 },
    { "version 1, with no limit",
      "2:cpu:/\n",
      { { "cpu/cpu.cfs_quota_us", "-1\n" }, { "cpu/cpu.cfs_period_us", "100000\n" } },
      LONG_MAX },
    { "another group's", "0::/a\n", { { "b/cpu.max", "100000 100000\n" } }, LONG_MAX },
};

START_TEST(keeps_within_the_cpu_quota)
{
    const struct quota *row = &quotas[_i];
    cores_cgroup_folder = scratch_folder();
    cores_cgroup_list = scratch_text("memberships", row->memberships);
    for (size_t i = 0; i < 2 && row->files[i][0]; i++)
        (void)scratch_text(row->files[i][0], row->files[i][1]);
    ck_assert_msg(cores_quota() == row->cpus, "%s: %ld", row->why, cores_quota());
    ck_assert_int_le(team_default_threads(), row->cpus);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cores");
    ADD_TABLE_TEST(suite, finds_the_big_cores, chips);
    ADD_TEST(suite, shares_out_a_big_cores_caches);
    ADD_TEST(suite, reads_a_big_cores_id);
    add_test_rows(suite, workers_keep_to_big_cores_if_there_are_enough, 2);
    ADD_TEST(suite, threads_do_not_inherit_a_pinned_callers_cpu);
    ADD_TABLE_TEST(suite, keeps_within_the_cpu_quota, quotas);
    return suite;
}
