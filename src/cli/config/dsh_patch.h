/* dsh_patch.h: finds the plugin's config in a cordis.patch.yml, as DSH would. */
#ifndef ARL_CLI_DSH_PATCH_H
#define ARL_CLI_DSH_PATCH_H

#include "tree.h"

#define DSH_PATCH_FILE_NAME "cordis.patch.yml"

/* `*config` is NULL if the plugin's row has none, or the list is empty. Refuses a row that DSH
 * would skip or misread without a word. */
bool dsh_patch_find_config(const tree_node *rows, const tree_node **config, config_fault *fault);

#endif
