/* identity.h: who sends a request, under which key, and how urgently. */
#ifndef ARL_IDENTITY_H
#define ARL_IDENTITY_H

#include "problem.h"
#include "proxy/http/request.h"

typedef struct identity {
    uint64_t key;    /* The fingerprint of its API key, or 0. */
    bool is_signed;  /* As for AWS: no header and no byte of the body may change. */
    arl_text client; /* Fit to be shown. */
    arl_priority priority;
} identity;

/* `usual_client` names a client that does not name itself, and may be NULL. Returns NULL, or why
 * the request is refused. Free `self` either way. */
const problem *identity_init(identity *self, arl_limiter *limiter, const http_request *request,
                             const char *usual_client);
void identity_free(identity *self);

#endif
