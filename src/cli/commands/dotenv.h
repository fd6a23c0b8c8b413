/* dotenv.h: finds a variable that the command may yet load from a .env file. */
#ifndef DOTENV_H
#define DOTENV_H

/* The path of a file that sets `name`, for free(), or NULL. It looks where loaders do: at .env and
 * .env.* in the working folder and those above it. */
char *dotenv_find(const char *name);

#endif
