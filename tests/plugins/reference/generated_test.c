/* The expected values come from the reference too, but node by node. So this shows that every
 * generator makes valid graphs, and that the core changes nothing by rewriting and planning them.
 */
#include "support/plugin_suite.h"

Suite *test_suite(void)
{
    static const char *const configurations[] = {
        "threads=1",
        NULL,
    };
    return plugin_suite(
        &(plugin_tests){ .name = "reference", .configurations = configurations, .seeds = 4 });
}
