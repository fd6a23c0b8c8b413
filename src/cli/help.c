#include "help.h"

#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 80 };

static void print_overview(FILE *stream)
{
    fputs("Usage: agent-rate-limit COMMAND [OPTION...]\n\n"
          "Keeps LLM agents and SDKs inside a provider's rate limits.\n\nCommands:\n",
          stream);
    for (command_id command = 0; command < COMMAND_NONE; command++) {
        const command_info *info = command_info_of(command);
        fprintf(stream, "  %-8s%s\n", info->name, info->summary);
    }
    fputs("\nOptions:\n"
          "  -h, --help     Show this help, or a command's options\n"
          "  -V, --version  Show the version\n\n"
          "Examples:\n"
          "  agent-rate-limit run --tpm-limit 500k -- python agent.py\n"
          "  agent-rate-limit proxy --upstream https://api.openai.com --tpm-limit 500k\n"
          "  agent-rate-limit status --watch\n",
          stream);
}

/* Fills the right-hand column with `text`; the cursor is at `column`. */
static void print_wrapped(FILE *stream, int column, const char *text)
{
    while (*text != '\0') {
        const int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        const int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += fprintf(stream, "%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', stream);
}

static void print_option(FILE *stream, const option *row)
{
    int column = fprintf(stream, "  --%s%s", row->key.is_flag ? "[no-]" : "", row->flag);
    if (row->value_name != NULL) {
        column += fprintf(stream, " %s", row->value_name);
    }
    if (column + 2 > HELP_COLUMN) {
        column = LINE_WIDTH;
    }
    char text[256];
    if (row->key.default_text != NULL) {
        snprintf(text, sizeof text, "%s (default: %s)", row->key.help, row->key.default_text);
    } else {
        snprintf(text, sizeof text, "%s", row->key.help);
    }
    print_wrapped(stream, column, text);
}

void help_print(FILE *stream, command_id command)
{
    if (command == COMMAND_NONE) {
        print_overview(stream);
        return;
    }
    const command_info *info = command_info_of(command);
    fprintf(stream, "Usage: agent-rate-limit %s %s\n\n%s.\n\nOptions:\n", info->name,
            info->synopsis, info->summary);
    option row;
    for (size_t i = 0; option_at(i, &row); i++) {
        if (option_is_for(&row, command)) {
            print_option(stream, &row);
        }
    }
    print_wrapped(stream, fprintf(stream, "  -h, --help"), "Show this help");
    fputs("\nSee also: man agent-rate-limit\n", stream);
}
