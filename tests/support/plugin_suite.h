/* The suite that every bundled plugin must pass: the rules of the ABI, then the kit's graphs.
 * KIT_ONLY, a pattern as in kit_select, and KIT_SEEDS change which graphs those are. */
#ifndef SUPPORT_PLUGIN_SUITE_H
#define SUPPORT_PLUGIN_SUITE_H

#include "support/suite.h"

/* A setting that loads the CPU plugin of tests/plugins/common/audit.c. */
#define AUDITED "plugin_path=" BUILD_DIR "/tests/audited"

typedef struct plugin_tests {
    const char *name;
    /* Each graph runs once for each of these, such as "threads=3 x86.isa=avx2", but for those with
     * which the plugin is unavailable on this machine. One with "precision=fp16" or
     * "precision=fast" takes only the float graphs. Ends with NULL. */
    const char *const *configurations;
    uint32_t seeds; /* For each generator and type. */
    /* For a plugin that is slow to compile: if not 0, only one graph in this many is run. */
    uint32_t thinning;
} plugin_tests;

/* NULL, as from skip_suite, if no configuration is available. */
Suite *plugin_suite(const plugin_tests *tests);

#endif
