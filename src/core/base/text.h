/* text.h: what the core adds to the text functions of arl.h. */
#ifndef ARL_TEXT_H
#define ARL_TEXT_H

#include "arl.h"

/* As in 1,200,000. */
void arl_text_add_grouped(arl_text *text, int64_t value);

/* Up to six decimals, with no trailing zeros. */
void arl_text_add_decimal(arl_text *text, double value);

/* A copy for free(), or NULL without memory. */
char *arl_string_copy(const char *string);

/* With commas between them. */
void arl_text_add_integers(arl_text *text, const int64_t *values, size_t count);

#endif
