#include "support/plugin_suite.h"

Suite *test_suite(void)
{
    static const char *const configurations[] = {
        "x86.isa=avx2 threads=1",
        "x86.isa=avx2 threads=3 " AUDITED,
        "x86.isa=avxvnni threads=1",
        "x86.isa=avxvnni threads=3 " AUDITED,
        "x86.isa=avx512 threads=1",
        "x86.isa=avx512 threads=3 " AUDITED,
        "x86.isa=avx512vnni threads=1",
        "x86.isa=avx512vnni threads=3 " AUDITED,
        "x86.isa=amx threads=3 " AUDITED,
        "threads=2",
        "x86.isa=avx2 threads=1 precision=fast",
        "x86.isa=avxvnni threads=1 precision=fast",
        "threads=3 precision=fast " AUDITED,
        NULL,
    };
    return plugin_suite(
        &(plugin_tests){ .name = "x86", .configurations = configurations, .seeds = 4 });
}
