/* The writer's limits. */
#pragma once

#include "common/limits.h"

#define TH_LIMIT_WRITTEN_RECORDINGS                                                                \
    1024                              /* in one file: each new table costs more than the last      \
                                       */
#define TH_LIMIT_DECLARATIONS 1100000 /* in one recording: they are held in memory */
