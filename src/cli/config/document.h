/* document.h: has libyaml load one document, within the limits of tree.h. */
#ifndef ARL_CLI_DOCUMENT_H
#define ARL_CLI_DOCUMENT_H

#include "tree.h"

/* `document` must be zeroed. Call yaml_document_delete() afterwards, also on failure. */
bool document_load(yaml_document_t *document, const char *bytes, size_t length,
                   config_fault *fault);

#endif
