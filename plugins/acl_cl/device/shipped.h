/* The text of the `tuning` setting, in which what the tuner found travels with an INI file.
 *
 * It has a word for each kernel, with blanks between: a name in hexadecimal, the measured time in
 * nanoseconds, and the sizes of a tiling, as in 5f0c9e1b77a2d340:8200:4,2,8,4,1,2. Sizes that are
 * left off the end are 0. Later releases must go on reading this. */
#ifndef ACL_CL_SHIPPED_H
#define ACL_CL_SHIPPED_H

#include <plait/plugin.h>

enum { SHIPPED_SIZES = 16, SHIPPED_WORD_BYTES = 256 };

typedef struct shipped_record {
    uint64_t name;
    double seconds;
    size_t sizes[SHIPPED_SIZES];
} shipped_record;

/* It depends on neither the driver's version nor plait's, nor on zeros at the end of `values`. */
uint64_t shipped_name(const char *device, const size_t *values, size_t count);

plait_status shipped_check(const char *words, plait_error *err);
/* Of several with one name, the last counts. */
bool shipped_find(const char *words, uint64_t name, shipped_record *record);
/* `words` must have room for SHIPPED_WORD_BYTES more. */
void shipped_append(char *words, const shipped_record *record);

#endif
