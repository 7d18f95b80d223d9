#include "plugins/common/cpu_extents_test.c" // NOLINT(bugprone-suspicious-include)
