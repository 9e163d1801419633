/* The limits of import, export and the demo. */
#pragma once

#include "common/limits.h"

#define TH_DEFAULT_INPUT_BYTES (64 * TH_GIB) /* an input, once inflated */
#define TH_LIMIT_INPUT_LAYERS 3              /* of compression and UTF-16, one inside another */
#define TH_LIMIT_EVENT_BYTES (32 * TH_MIB)   /* the JSON of one record or Chrome event */
#define TH_LIMIT_LIST_ITEMS 100000           /* arguments, frames or counters of one event */
#define TH_LIMIT_IMPORT_NAMES 500000         /* each of threads, kernels, queues and counters */
#define TH_LIMIT_IMPORT_NAME_BYTES (128 * TH_MIB) /* and the text of each kind's names */
#define TH_LIMIT_OPEN_SLICE_BYTES (128 * TH_MIB)  /* Chrome slices that have begun and not ended */
#define TH_DEFAULT_SORT_BYTES (32 * TH_MIB) /* of events that are sorted in memory at a time */
#define TH_DEFAULT_DEMO_EVENTS 100000
#define TH_LIMIT_DEMO_EVENTS 1000000000
