/* Phrases for the parts of a report. */
#ifndef CLI_SHOW_WORDING_H
#define CLI_SHOW_WORDING_H

#include "show/json.h"

/* A list of positions as an INI file takes them: "0-3, 7". */
const char *ranges_text(arena *pool, const cJSON *positions);
/* Such a list, with "..." for the items in its middle if it has over `limit` bytes. */
const char *abridged(arena *pool, const char *list, size_t limit);
/* A list of names, each once, with counts: "CONV_2D x12, ADD". */
const char *census_text(arena *pool, const cJSON *names);
/* "float32 [1, 3]", from an object with `dtype` and `shape`. */
const char *described_type(arena *pool, const cJSON *tensor);
/* The positions in `item`'s `nodes`, after the subgraph's number if that is not 0: "1/12-20". */
const char *nodes_text(arena *pool, const cJSON *partition, const cJSON *item);
/* An item's `macs` or `seconds` with their unit, or "" if it has none. */
const char *macs_text(arena *pool, const cJSON *item);
const char *time_text(arena *pool, const cJSON *item);
/* ", text", or "" for no text. */
const char *clause(arena *pool, const char *text);

#endif
