#include "support/plugin_suite.h"

Suite *test_suite(void)
{
    static const char *const configurations[] = {
        "neon.isa=armv8 threads=3 " AUDITED,
        "neon.isa=armv8 neon.core=cortex-a53 threads=1",
        "neon.isa=dotprod threads=6 " AUDITED,
        "neon.isa=dotprod neon.core=cortex-a55 threads=1",
        "neon.isa=i8mm threads=2",
        "threads=3 precision=fast " AUDITED,
        NULL,
    };
    return plugin_suite(
        &(plugin_tests){ .name = "neon", .configurations = configurations, .seeds = 4 });
}
