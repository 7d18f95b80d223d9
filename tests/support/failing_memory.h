/* Makes one allocation fail, in a program or plugin that is linked with $(WRAP_ALLOCATIONS). */
#ifndef SUPPORT_FAILING_MEMORY_H
#define SUPPORT_FAILING_MEMORY_H

#include <stdbool.h>

/* That many allocations succeed, the next fails, and later ones succeed. A mapping counts too. */
void memory_fail_after(long successes);
/* Returns whether the failure was reached. */
bool memory_stop_failing(void);

/* Whole pages that have been mapped and not unmapped. */
long memory_mapped_bytes(void);

#endif
