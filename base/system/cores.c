#include "base/system/cores.h"

#include "base/number.h"
#include "base/system/system.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *cores_folder = "/sys/devices/system/cpu";
const char *cores_cpuinfo = "/proc/cpuinfo";
const char *cores_cgroup_folder = "/sys/fs/cgroup";
const char *cores_cgroup_list = "/proc/self/cgroup";

/* A file's first line, which is empty if it cannot be read. */
typedef struct line {
    char text[128];
} line;

static line read_line(const char *path)
{
    line first = { "" };
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(first.text, sizeof first.text, file))
            first.text[0] = '\0';
        (void)fclose(file);
    }
    return first;
}

static line cpu_property(size_t cpu, const char *name)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cpu%zu/%s", cores_folder, cpu, name);
    return read_line(path);
}

static line cache_property(size_t cpu, int index, const char *name)
{
    char path[48];
    (void)snprintf(path, sizeof path, "cache/index%d/%s", index, name);
    return cpu_property(cpu, path);
}

static long number_in(line from, long otherwise)
{
    char *end;
    const long number = strtol(from.text, &end, 10);
    return end == from.text ? otherwise : number;
}

/* Remembered, since every session asks. CPUs that state none count as equals. */
long cores_capacity(size_t cpu)
{
    static atomic_int known[CPU_SETSIZE];
    if (!known[cpu])
        known[cpu] = (int)number_in(cpu_property(cpu, "cpu_capacity"), 1);
    return known[cpu];
}

void cores_keep_big(cpu_set_t *cpus)
{
    long best = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus))
            best = MAX(best, cores_capacity(cpu));
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus) && 2 * cores_capacity(cpu) < best)
            CPU_CLR(cpu, cpus);
}

int cores_count(const cpu_set_t *cpus)
{
    cpu_set_t cores; /* Each known by its first hardware thread. */
    CPU_ZERO(&cores);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus)) {
            const line siblings = cpu_property(cpu, "topology/thread_siblings_list");
            CPU_SET((size_t)number_in(siblings, (long)cpu), &cores);
        }
    return CPU_COUNT(&cores);
}

/* The CPUs in a list such as "0-3,8", or 1 if there are none. */
static long count_listed(line list)
{
    long count = 0;
    for (char *at = list.text; *at >= '0' && *at <= '9'; at += *at == ',') {
        const long first = strtol(at, &at, 10);
        count += *at == '-' ? strtol(at + 1, &at, 10) - first + 1 : 1;
    }
    return MAX(count, 1);
}

static size_t first_big_cpu(void)
{
    cpu_set_t cpus;
    system_cpus_of_caller(&cpus);
    if (!CPU_COUNT(&cpus))
        return 0;
    cores_keep_big(&cpus);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &cpus))
        cpu++;
    return cpu;
}

size_t cores_cache_bytes(int level, int threads)
{
    const size_t cpu = first_big_cpu();
    for (int index = 0;; index++) {
        const long found = number_in(cache_property(cpu, index, "level"), 0);
        if (!found)
            return 0;
        if (found == level && strcmp(cache_property(cpu, index, "type").text, "Instruction\n") != 0)
            return (
                size_t)(number_in(cache_property(cpu, index, "size"), 0) * 1024 /
                        MIN(count_listed(cache_property(cpu, index, "shared_cpu_list")), threads));
    }
}

/* For a sandbox that hides sysfs. */
static uint32_t midr_in_cpuinfo(size_t cpu)
{
    FILE *file = fopen(cores_cpuinfo, "re");
    if (!file)
        return 0;
    unsigned long processor = 0, implementer = 0, part = 0;
    for (line each; !part && fgets(each.text, sizeof each.text, file);) {
        const char *colon = strchr(each.text, ':');
        const unsigned long value = colon ? strtoul(colon + 1, NULL, 0) : 0;
        if (strstr(each.text, "processor") == each.text)
            processor = value;
        else if (processor == cpu && strstr(each.text, "CPU implementer"))
            implementer = value;
        else if (processor == cpu && strstr(each.text, "CPU part"))
            part = value;
    }
    (void)fclose(file);
    return (uint32_t)(implementer << 24 | part << 4);
}

uint32_t cores_midr_of(size_t cpu)
{
    const uint32_t implementer_and_part = 0xff00fff0;
    const unsigned long midr =
        strtoul(cpu_property(cpu, "regs/identification/midr_el1").text, NULL, 16);
    return midr ? midr & implementer_and_part : midr_in_cpuinfo(cpu);
}

uint32_t cores_midr(void)
{
    return cores_midr_of(first_big_cpu());
}

/* The whole CPUs that one control group's quota allows, or LONG_MAX if it sets none. */
static long quota_of(const char *group, bool is_version_2)
{
    char path[PATH_MAX + sizeof "/cpu.cfs_period_us"];
    (void)snprintf(path, sizeof path, "%s/%s", group,
                   is_version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    const line limit = read_line(path);
    char *rest;
    const long quota = strtol(limit.text, &rest, 10);
    if (quota <= 0)
        return LONG_MAX;
    (void)snprintf(path, sizeof path, "%s/cpu.cfs_period_us", group);
    const long period = is_version_2 ? strtol(rest, NULL, 10) : number_in(read_line(path), 0);
    return period > 0 ? quota / period : LONG_MAX;
}

/* The least quota of a group and those above it. A container that sees its own group as the root
 * of the mount lacks the folders in between, which therefore set none. */
static long least_quota(const char *mount, const char *group, bool is_version_2)
{
    char folder[PATH_MAX];
    const size_t root = strlen(cores_cgroup_folder) + strlen(mount);
    (void)snprintf(folder, sizeof folder, "%s%s%s", cores_cgroup_folder, mount,
                   strcmp(group, "/") == 0 ? "" : group);
    long least = quota_of(folder, is_version_2);
    for (char *slash; (slash = strrchr(folder + root, '/'));) {
        *slash = '\0';
        const long above = quota_of(folder, is_version_2);
        least = MIN(least, above);
    }
    return least;
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* A membership is "number:controllers:group". Version 2 names no controllers. */
static long quota_by_membership(char *text)
{
    (void)strsep(&text, ":");
    char *controllers = strsep(&text, ":");
    const char *group = strsep(&text, "\n");
    if (!group)
        return LONG_MAX;
    if (!*controllers)
        return least_quota("", group, true);
    return lists_cpu(controllers) ? least_quota("/cpu", group, false) : LONG_MAX;
}

long cores_quota(void)
{
    FILE *memberships = fopen(cores_cgroup_list, "re");
    if (!memberships)
        return least_quota("", "/", true);
    long least = LONG_MAX;
    for (char text[PATH_MAX]; fgets(text, sizeof text, memberships);) {
        const long quota = quota_by_membership(text);
        least = MIN(least, quota);
    }
    (void)fclose(memberships);
    return least;
}
