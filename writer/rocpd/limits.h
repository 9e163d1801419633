/* The writer's limits. */
#pragma once

#include "common/limits.h"

#define TH_LIMIT_WRITTEN_RECORDINGS 512 /* in one file */
#define TH_LIMIT_DECLARATIONS 1100000   /* in one recording: they are held in memory */
