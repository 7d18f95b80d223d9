/* The one copy of plait/error.h's functions in the library and in each bundled plugin. */
#define PLAIT_ERROR_INLINE extern inline
#include <plait/error.h>
