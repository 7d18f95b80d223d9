/* Runs the kit's cases on one backend in this process, where a debugger or an emulator sees them.
 */
#include "kit/kit.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: plait-kit BACKEND CASES [SEEDS] [section.key=value ...]\n"
    "\n"
    "CASES is a shell pattern such as '*', 'CONV*' or 'ADD/int8', which runs SEEDS seeds of each\n"
    "(8 unless given) and shows the first failing graph; or one name such as CONV_2D/int8/17, "
    "which\n"
    "shows that graph. KIT_VERBOSE=1 names each case before it runs.\n";

static kit_verdict run_case(kit_case which, const kit_target *target, bool alone,
                            bool first_failure)
{
    which.precision = kit_precision_of(target->settings);
    const kit_name name = kit_case_name(which);
    if (getenv("KIT_VERBOSE"))
        printf("%s\n", name.text);
    plait_error err;
    kit_graph *graph;
    if (kit_generate(which, &graph, &err) != PLAIT_OK) {
        printf("FAILED %s: %s\n", name.text, err.message);
        return KIT_FAILED;
    }
    if (alone)
        kit_graph_print(graph, stdout);
    kit_verdict verdict = kit_compare(graph, target, &err);
    const bool unexcused = verdict == KIT_DECLINED && kit_graph_is_essential(graph);
    if (verdict == KIT_FAILED || unexcused || (alone && verdict == KIT_DECLINED))
        printf("%s %s: %s\n", verdict == KIT_FAILED ? "FAILED" : "DECLINED", name.text,
               err.message);
    if (verdict == KIT_FAILED && first_failure && !alone)
        kit_graph_print(graph, stdout);
    kit_graph_free(graph);
    return verdict;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs(usage, stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    const bool has_seeds = argc > 3 && !strchr(argv[3], '=');
    const kit_target target = { argv[1], (const char *const *)argv + 3 + has_seeds };
    plait_error err;
    kit_case *cases;
    size_t count, totals[KIT_FAILED + 1] = { 0 };
    if (kit_select(argv[2], has_seeds ? strtoul(argv[3], NULL, 10) : 8, &cases, &count, &err)) {
        fprintf(stderr, "plait-kit: %s\n", err.message);
        return 1;
    }
    for (size_t i = 0; i < count; i++)
        totals[run_case(cases[i], &target, count == 1, totals[KIT_FAILED] == 0)]++;
    free(cases);
    printf("%zu declined, %zu passed, %zu failed\n", totals[KIT_DECLINED], totals[KIT_PASSED],
           totals[KIT_FAILED]);
    return totals[KIT_FAILED] || !totals[KIT_PASSED];
}
