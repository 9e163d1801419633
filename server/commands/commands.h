/* The commands of the tracehub program. */
#pragma once

#include "common/progress.h"
#include "server/settings.h"

/* Returns the exit status: 0, 1 for a failure, or 2 for wrong usage. */
int th_main(int argc, char **argv);

/* A TH_BAD_ARGUMENT counts as wrong usage. */
typedef bool th_command(const th_settings *settings, th_error *error);

th_command th_command_serve, th_command_health;
th_command th_command_query, th_command_index;
th_command th_command_convert, th_command_demo;

/* Lists what ROUTE may be, for --help. */
void th_print_query_routes(void);
