/* Finding mixes of 16- and 32-bit layers that stay within the tolerance, on one placement. */
#ifndef CLI_TUNE_MIX_SEARCH_H
#define CLI_TUNE_MIX_SEARCH_H

#include "tune/tune.h"

/* `all_fast` has every layer in 16 bits. This measures its error and, if that is too large,
 * adds trials of mixes whose error is not. */
plait_status mix_search(tuner *search, trial *all_fast, plait_error *err);

#endif
