/* failure.h: fills a proxy_error. */
#ifndef ARL_PROXY_FAILURE_H
#define ARL_PROXY_FAILURE_H

#include "proxy.h"

/* `format` is as for arl_text_format(). Returns false. */
bool proxy_fail(proxy_error *error, const char *format, ...);

#endif
