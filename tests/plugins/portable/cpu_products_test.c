#define TESTS_PORTABLE
#include "plugins/common/cpu_products_test.c" // NOLINT(bugprone-suspicious-include)
