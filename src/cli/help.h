/* help.h: the text of --help. */
#ifndef ARL_CLI_HELP_H
#define ARL_CLI_HELP_H

#include <stdio.h>

#include "options.h"

/* COMMAND_NONE gives the overview. */
void help_print(FILE *stream, command_id command);

#endif
