/* Every limit, in one place. docs/limits.md gives each one's reason and its refusal. */
#pragma once

#include <stdint.h>

#define TH_KIB (UINT64_C(1) << 10)
#define TH_MIB (UINT64_C(1) << 20)
#define TH_GIB (UINT64_C(1) << 30)

/* Reading */
#define TH_LIMIT_RECORDINGS 4096                /* in one file */
#define TH_LIMIT_RUN_MEMBERS 256                /* traces in one run */
#define TH_LIMIT_TABLE_ROWS 500000000           /* events of one type in one recording */
#define TH_LIMIT_TRACKS 200000                  /* in one recording */
#define TH_LIMIT_LANES 100000                   /* events open at once on one track */
#define TH_LIMIT_ROW_BYTES (64 * TH_MIB)        /* one stored row */
#define TH_LIMIT_STORED_JSON_BYTES (4 * TH_MIB) /* larger stored JSON is shown as text */
#define TH_LIMIT_JSON_DEPTH 200
#define TH_LIMIT_TIMELINE_TRACKS 256
#define TH_LIMIT_TIMELINE_BUCKETS 8192
#define TH_LIMIT_TIMELINE_CELLS (4 << 20) /* lanes times buckets */
#define TH_LIMIT_POOL_WAIT_SECONDS 5
#define TH_DEFAULT_TIMELINE_BUCKETS 1000
#define TH_DEFAULT_POOL_SIZE 8
