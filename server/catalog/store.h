/* The store: a folder with one file for each upload and each run. It is all the lasting state, so
 * replicas that share it agree at once. Runs and uploads share their names by sharing the folder.
 */
#pragma once

#include "server/catalog/places.h"

typedef TH_ARRAY(const char *) th_ids;

bool th_store_holds_run(const th_location *location);

/* The members' ids, with their text in the arena. */
bool th_store_read_run(const char *path, th_arena *arena, th_ids *members, th_error *error);

/* Durable when it returns. Without `overwrite`, a taken name is a TH_CONFLICT. */
bool th_store_write_run(const char *store, const char *path, const th_ids *members, bool overwrite,
                        th_error *error);

bool th_store_remove(const char *store, const char *path, th_error *error);

/* The bytes of all its files, uploads in progress included. */
int64_t th_store_size(const char *store);
