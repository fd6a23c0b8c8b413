#include "document.h"

#include <string.h>

typedef struct census {
    size_t depth;
    size_t values;
    size_t anchors;
} census;

static size_t line_at_offset(const char *bytes, size_t length, size_t offset)
{
    size_t line = 1;
    for (size_t at = 0; at < offset && at < length; at++) {
        line += bytes[at] == '\n';
    }
    return line;
}

static const char *lookalike_in(const char *bytes, size_t length)
{
    static const char *const lookalikes[][2] = {
        {"\xC2\xA0", "a no-break space"},
        {"\xE3\x80\x80", "a full-width space"},
        {"\xEF\xBC\x9A", "a full-width colon"},
    };
    for (size_t i = 0; i < sizeof lookalikes / sizeof *lookalikes; i++) {
        if (memmem(bytes, length, lookalikes[i][0], strlen(lookalikes[i][0])) != NULL) {
            return lookalikes[i][1];
        }
    }
    return NULL;
}

/* Such a character, pasted from a page or typed with an input method, turns its line into the
 * start of a long scalar, so libyaml stumbles only on the next line that is no blank or comment. */
static void blame_lookalike(const char *bytes, size_t length, config_fault *fault)
{
    const char *end = bytes + length;
    const char *found = NULL;
    size_t found_line = 0;
    for (size_t line = 1; bytes < end && line <= fault->line; line++) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline != NULL ? newline + 1 : end;
        const char *comment = memchr(bytes, '#', (size_t)(next - bytes));
        const char *last = comment != NULL ? comment : next;
        while (last > bytes && (unsigned char)last[-1] <= ' ') {
            last--;
        }
        if (last > bytes && (line < fault->line || found == NULL)) {
            found = lookalike_in(bytes, (size_t)(last - bytes));
            found_line = line;
        }
        bytes = next;
    }
    if (found != NULL) {
        arl_text_format(&fault->message, "; line {i} has {s}, so type it again in ASCII",
                        (int64_t)found_line, found);
    }
}

static bool refuse_syntax(const yaml_parser_t *parser, config_fault *fault)
{
    const char *start = (const char *)parser->input.string.start;
    const size_t length = (size_t)(parser->input.string.end - parser->input.string.start);
    const size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_MEMORY_ERROR) {
        return config_refuse(fault, 0, "out of memory");
    }
    if (parser->error == YAML_READER_ERROR) {
        return config_refuse(fault, line_at_offset(start, length, parser->problem_offset),
                             "{s}; save the file as plain text in the UTF-8 encoding",
                             parser->problem);
    }
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t') {
        return config_refuse(fault, line, "found a tab; YAML is indented with spaces");
    }
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '`') {
        return config_refuse(fault, line, "found a backtick; remove the Markdown around the YAML");
    }
    config_refuse(fault, line, "not valid YAML: {s}", parser->problem);
    if (parser->context != NULL) {
        arl_text_format(&fault->message, " ({s}, line {i})", parser->context,
                        (int64_t)parser->context_mark.line + 1);
    }
    if (parser->context != NULL && strstr(parser->context, "alias") != NULL) {
        arl_text_add(&fault->message, "; put a value that starts with * in quotes");
    }
    blame_lookalike(start, length, fault);
    return false;
}

static void count_token(census *seen, yaml_token_type_t type)
{
    switch (type) {
    case YAML_BLOCK_SEQUENCE_START_TOKEN:
    case YAML_BLOCK_MAPPING_START_TOKEN:
    case YAML_FLOW_SEQUENCE_START_TOKEN:
    case YAML_FLOW_MAPPING_START_TOKEN:
        seen->depth++;
        break;
    case YAML_BLOCK_END_TOKEN:
    case YAML_FLOW_SEQUENCE_END_TOKEN:
    case YAML_FLOW_MAPPING_END_TOKEN:
        seen->depth -= seen->depth > 0;
        break;
    case YAML_KEY_TOKEN:
    case YAML_VALUE_TOKEN:
    case YAML_BLOCK_ENTRY_TOKEN:
    case YAML_FLOW_ENTRY_TOKEN:
        seen->values++; /* Counted by what leads them, since an empty value has no token. */
        break;
    case YAML_ANCHOR_TOKEN:
    case YAML_TAG_DIRECTIVE_TOKEN:
        seen->anchors++;
        break;
    default:
        break;
    }
}

/* libyaml has no limits of its own, and its time is quadratic in depth, anchors and directives. */
static bool check_tokens(yaml_parser_t *parser, config_fault *fault)
{
    census seen = {0};
    for (yaml_token_t token; yaml_parser_scan(parser, &token);) {
        const yaml_token_type_t type = token.type;
        const size_t line = token.start_mark.line + 1;
        yaml_token_delete(&token);
        count_token(&seen, type);
        if (seen.depth > TREE_MAX_DEPTH) {
            return config_refuse(fault, line, "nested more than {i} levels deep",
                                 (int64_t)TREE_MAX_DEPTH);
        }
        if (seen.anchors > TREE_MAX_ANCHORS) {
            return config_refuse(fault, line, "more than {g} anchors and directives",
                                 (int64_t)TREE_MAX_ANCHORS);
        }
        /* In { a: 1, b: 2 } a comma is counted as well. The tree counts exactly. */
        if (seen.values > TREE_MAX_VALUES * 3 / 2) {
            return config_refuse(fault, line, "more than {g} keys and values",
                                 (int64_t)TREE_MAX_VALUES);
        }
        if (type == YAML_STREAM_END_TOKEN) {
            break;
        }
    }
    return true; /* Loading finds a syntax error again, or an earlier one. */
}

static bool load_only_document(yaml_parser_t *parser, yaml_document_t *document,
                               config_fault *fault)
{
    yaml_document_t second;
    if (!yaml_parser_load(parser, document) || !yaml_parser_load(parser, &second)) {
        return refuse_syntax(parser, fault);
    }
    const bool is_only = yaml_document_get_root_node(&second) == NULL;
    const size_t line = second.start_mark.line + 1;
    yaml_document_delete(&second);
    return is_only ||
           config_refuse(fault, line, "a second YAML document starts here; remove this ---");
}

static bool open_parser(yaml_parser_t *parser, const char *bytes, size_t length,
                        config_fault *fault)
{
    if (!yaml_parser_initialize(parser)) {
        return config_refuse(fault, 0, "out of memory");
    }
    yaml_parser_set_input_string(parser, (const unsigned char *)bytes, length);
    return true;
}

bool document_load(yaml_document_t *document, const char *bytes, size_t length, config_fault *fault)
{
    if (length > TREE_MAX_BYTES) {
        return config_refuse(fault, 0, "larger than {i} MiB", (int64_t)TREE_MAX_BYTES >> 20);
    }
    yaml_parser_t parser;
    bool ok = open_parser(&parser, bytes, length, fault) && check_tokens(&parser, fault);
    yaml_parser_delete(&parser);
    ok = ok && open_parser(&parser, bytes, length, fault) &&
         load_only_document(&parser, document, fault);
    yaml_parser_delete(&parser);
    return ok;
}
