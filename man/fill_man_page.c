/* Copies the man page's template from stdin to stdout, and fills in what the tables define. */
#include <stdio.h>
#include <string.h>

#include "options.h"

static void print_escaped(const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '-' || *text == '\\') {
            putchar('\\');
        }
        putchar(*text);
    }
}

/* `style` is a roff escape. */
static void print_part(const char *style, const char *text)
{
    fputs(style, stdout);
    print_escaped(text);
}

static void print_synopsis(void)
{
    for (command_id command = 0; command < COMMAND_NONE; command++) {
        print_part("\\fBagent\\-rate\\-limit ", command_info_of(command)->name);
        print_part("\\fR ", command_info_of(command)->synopsis);
        puts("\n.br");
    }
}

static void print_option(const option *row)
{
    print_part(row->key.is_flag ? ".TP\n\\fB\\-\\-\\fR[\\fBno\\-\\fR]\\fB" : ".TP\n\\fB\\-\\-",
               row->flag);
    print_part("\\fI ", row->value_name != NULL ? row->value_name : "");
    print_part("\\fR\n", row->key.help);
    if (row->key.wanted != NULL && !row->key.is_flag && !row->takes_yaml) {
        print_part(".\nTakes ", row->key.wanted);
    }
    if (row->key.default_text != NULL) {
        print_part(".\nDefault: ", row->key.default_text);
    }
    if (row->key.at_top_level) {
        print_part(".\nKey: ", row->key.name);
    }
    const char *lead = ".\nFor ";
    for (command_id command = 0; command < COMMAND_NONE; command++) {
        if (option_is_for(row, command)) {
            print_part(lead, command_info_of(command)->name);
            lead = ", ";
        }
    }
    puts(".");
}

int main(void)
{
    for (char line[256]; fgets(line, sizeof line, stdin) != NULL;) {
        option row;
        if (strcmp(line, "@TITLE@\n") == 0) {
            puts(".TH AGENT\\-RATE\\-LIMIT 1 \"\" \"agent\\-rate\\-limit " ARL_VERSION "\"");
        } else if (strcmp(line, "@SYNOPSIS@\n") == 0) {
            print_synopsis();
        } else if (strcmp(line, "@OPTIONS@\n") == 0) {
            for (size_t i = 0; option_at(i, &row); i++) {
                print_option(&row);
            }
        } else {
            fputs(line, stdout);
        }
    }
    return fflush(stdout) != 0;
}
