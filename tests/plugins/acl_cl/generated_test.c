#include "plugins/acl_cl/devices.h"
#include "support/plugin_suite.h"

Suite *test_suite(void)
{
    static const char *const configurations[] = { LARGE_GPU, ADRENO " " NO_LOCAL_MEMORY,
                                                  MALI " precision=fp16", NULL };
    return plugin_suite(&(plugin_tests){
        .name = "acl_cl", .configurations = configurations, .seeds = 3, .thinning = 131 });
}
