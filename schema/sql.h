/* The SQL of each version, put together from the .sql files of this folder. In those:
 *
 *     -- if FEATURE, -- unless FEATURE   at the end of a line decides on that line; on a line of
 *                                        its own, on all up to the next empty one
 *     -- define NAME                     names the lines up to the next empty one; those of
 *                                        tables.sql are known in every file
 *     {{NAME}}                           stands for those; also {{suffix}} and {{guid}} */
#pragma once

#include "common/buffer.h"
#include "schema/version.h"

enum {
    TH_FEATURE_V4 = 1 << 0,
    TH_FEATURE_NIC = 1 << 1,
    TH_FEATURE_GRAPHS = 1 << 2,
    TH_FEATURE_SPM = 1 << 3,
    /* Of layouts that we only read: */
    TH_FEATURE_PMC_LOCATIONS = 1 << 4, /* xcc and the like are on the counter, not the value */
    TH_FEATURE_INLINE_TIMES = 1 << 5,  /* v4 with no timestamp table */
};

unsigned th_version_features(th_version version);

/* Appends the statements that create one recording's tables. The suffix and the guid must need no
 * escaping. */
void th_schema_tables(unsigned features, const char *suffix, const char *guid, th_buffer *out);

/* Appends the statements that create the data and summary views, which read the base views. */
void th_schema_views(unsigned features, bool temporary, th_buffer *out);

/* Appends what goes before SELECT number `index` of a UNION ALL of `count`; with `index` equal to
 * `count`, what ends it. It nests, since SQLite takes only 500 in a row. */
void th_schema_union(size_t index, size_t count, th_buffer *out);
