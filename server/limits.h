/* The server's limits. A TH_DEFAULT_ has an option that changes it. */
#pragma once

#include "common/limits.h"

/* HTTP */
#define TH_DEFAULT_CONNECTIONS 128           /* clients served at once; others wait their turn */
#define TH_DEFAULT_CLIENT_TIMEOUT_SECONDS 30 /* to send a head or 64 KiB, or take 1 MiB */
#define TH_LIMIT_IDLE_SECONDS 5              /* between requests on one connection */
#define TH_LIMIT_CROWDED_HEAD_MS 250         /* to send a head when connections are scarce */
#define TH_LIMIT_CROWDED_BODY_MS 2000        /* to send 64 KiB or take 1 MiB then */
#define TH_LIMIT_HEAD_BYTES 32768            /* request line and headers */
#define TH_LIMIT_FORM_HEAD_BYTES 16384       /* what stands before a form's file */
#define TH_LIMIT_REQUEST_BODY_BYTES TH_MIB   /* a run or a SQL statement */
#define TH_LIMIT_SHUTDOWN_SECONDS 5          /* for requests in flight to finish */
#define TH_LIMIT_PORT_TRIES 100              /* ports tried from the default one on */

/* Lists */
#define TH_DEFAULT_PAGE_ROWS 1000
#define TH_LIMIT_PAGE_ROWS 100000
#define TH_LIMIT_HELD_REPLY_BYTES (16 * TH_MIB) /* of SQL or an event, before they stream */

/* The catalog */
#define TH_LIMIT_NAME_BYTES 200       /* of an upload or a run */
#define TH_LIMIT_FOLDER_DEPTH 32      /* below a served folder */
#define TH_LIMIT_LISTED_TRACES 100000 /* in all served folders */
#define TH_LIMIT_UNREADY_TRACES 1024  /* waiting for an index, and remembered as failed */
#define TH_LIMIT_TOKEN_FILE_BYTES TH_MIB
#define TH_DEFAULT_OPEN_TRACES 64
#define TH_DEFAULT_CACHE_BYTES (32 * TH_GIB)

/* Slow work */
#define TH_DEFAULT_INDEX_SLOTS 2     /* index builds at once; others queue */
#define TH_DEFAULT_UPLOAD_SLOTS 8    /* uploads at once */
#define TH_DEFAULT_SQL_SLOTS 4       /* SQL statements at once */
#define TH_DEFAULT_EXPORT_SLOTS 4    /* exports at once */
#define TH_LIMIT_SLOT_WAIT_SECONDS 1 /* for a free slot, before a 503 */
