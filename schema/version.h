/* The versions of rocpd that we write. */
#pragma once

#include "common/error.h"

typedef enum {
    TH_VERSION_3_0_0, /* the default: every AMD tool reads it */
    TH_VERSION_3_0_1, /* adds NIC agents */
    TH_VERSION_3_0_2, /* adds graphs */
    TH_VERSION_3_0_3, /* adds streamed counters */
    TH_VERSION_4_0_0, /* branches from 3.0.0 */
    TH_VERSION_COUNT,
} th_version;

/* Sets of versions, a bit for each. */
enum {
    TH_IN_V4 = 1 << TH_VERSION_4_0_0,
    TH_IN_V3 = TH_IN_V4 - 1,
    TH_IN_ALL = TH_IN_V3 | TH_IN_V4,
    TH_FROM_3_0_1 = TH_IN_V3 & ~1,
    TH_FROM_3_0_2 = TH_IN_V3 & ~3,
    TH_FROM_3_0_3 = TH_IN_V3 & ~7,
};

static inline bool th_version_in(th_version version, unsigned versions) {
    return versions >> version & 1;
}

/* Such as "3.0.2". */
const char *th_version_name(th_version version);

/* Reads a name, or "3", "v3", "4" or "v4". Fails with the code "unknown_schema". */
bool th_version_parse(const char *text, th_version *version, th_error *error);
