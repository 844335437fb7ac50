#include "source/variables.h"

#include <string.h>

static const char MEMBER_OF[] = ". -> %";
static const char ASSIGNMENTS[] = "= += -= *= /= |= &= ^=";
static const char STATUS_NAMES[] = "err ierr error rc status";
static const char FORTRAN_TYPES[] = "real integer double complex logical character type dimension";

/* In Fortran, a subscript has parentheses. */
static const char *subscript_opening(const struct tokens *tokens)
{
    return tokens->is_fortran ? "(" : "[";
}

static bool is_boundary(const struct tokens *tokens, size_t at)
{
    return token_is_any(tokens, at, "; { }");
}

/* The statement that holds a token. Braces after a name belong to it, as in `vector v{1, 2}`. */
static struct token_range statement_around(const struct tokens *tokens, size_t at)
{
    struct token_range statement = {at, at};
    while (statement.first > 0 && !is_boundary(tokens, statement.first - 1))
        statement.first--;
    while (statement.end < tokens->count && !is_boundary(tokens, statement.end))
        statement.end++;
    return statement;
}

static bool is_allocator(const struct tokens *tokens, size_t at)
{
    const char *text = tokens->items[at].text;
    return token_is_any(tokens, at, "new mmap mmap64 mremap") ||
           (token_is_any(tokens, at + 1, "( <") &&
            (strcasestr(text, "alloc") || strstr(text, "memalign")));
}

/* Fortran's conditions hold `allocated`, and never an allocation. */
static bool holds_allocator(const struct tokens *tokens, size_t bracket)
{
    for (size_t at = bracket; !tokens->is_fortran && at < token_skip(tokens, bracket); at++)
        if (is_allocator(tokens, at))
            return true;
    return false;
}

/* Without a condition or a label before it. */
static struct token_range without_prefix(const struct tokens *tokens, struct token_range statement)
{
    for (;;) {
        size_t next = statement.first + 1;
        if (token_is_any(tokens, statement.first, "if for while") && next < statement.end &&
            !holds_allocator(tokens, next) &&
            tokens_find(tokens, (struct token_range){token_skip(tokens, next), statement.end},
                        "( =") < statement.end)
            statement.first = token_skip(tokens, next);
        else if (token_is(tokens, statement.first, "else") && next < statement.end)
            statement.first = next;
        else
            return statement;
    }
}

/* The end of the variable that begins at a token, with its members and subscripts. */
static size_t variable_end(const struct tokens *tokens, size_t at)
{
    while (token_is_name(tokens, at)) {
        at++;
        while (token_is(tokens, at, subscript_opening(tokens)))
            at = token_skip(tokens, at);
        if (!token_is_any(tokens, at, MEMBER_OF) ||
            (!tokens->is_fortran && token_is(tokens, at, "%")))
            break;
        at++;
    }
    return at;
}

/* The start of the variable that ends before a token. It may have parentheses, as in (*a)->b. */
static size_t variable_start(const struct tokens *tokens, size_t end)
{
    size_t at = end;
    for (;;) {
        while (token_is(tokens, at - 1, "]") && tokens->items[at - 1].partner != NO_INDEX)
            at = tokens->items[at - 1].partner;
        if (token_is(tokens, at - 1, ")") && tokens->items[at - 1].partner != NO_INDEX)
            return tokens->items[at - 1].partner;
        if (!token_is_name(tokens, at - 1))
            return at;
        if (!token_is_any(tokens, --at - 1, ". ->"))
            return at;
        at--;
    }
}

static char *spell_variable(const struct tokens *tokens, struct token_range variable)
{
    char *name = text_copy("");
    for (size_t at = variable.first; at < variable.end;) {
        if (token_is(tokens, at, "this")) {
            at += 2;
            continue;
        }
        if ((token_is_name(tokens, at) && !token_is_any(tokens, at, "restrict __restrict const")) ||
            token_is_any(tokens, at, MEMBER_OF))
            text_append(&name, "%s", tokens->items[at].text);
        at = token_is(tokens, at, subscript_opening(tokens)) ? token_skip(tokens, at) : at + 1;
    }
    return name;
}

/* The piece of a list that begins at `first`. */
static struct token_range list_item(const struct tokens *tokens, size_t first, size_t end)
{
    return (struct token_range){first, tokens_find(tokens, (struct token_range){first, end}, ",")};
}

static struct token_range inside(const struct tokens *tokens, size_t bracket)
{
    return (struct token_range){bracket + 1, token_skip(tokens, bracket) - 1};
}

/* The variable that is all of an argument, but for a cast and an ampersand. Or an empty range. */
static struct token_range argument_variable(const struct tokens *tokens, size_t bracket,
                                            uint32_t position)
{
    struct token_range list = inside(tokens, bracket);
    struct token_range item = list_item(tokens, list.first, list.end);
    for (; position > 0 && item.end < list.end; position--)
        item = list_item(tokens, item.end + 1, list.end);
    size_t ampersand = item.first;
    while (ampersand < item.end && !token_is(tokens, ampersand, "&"))
        ampersand++;
    size_t first = ampersand < item.end ? ampersand + 1 : item.first;
    size_t end = variable_end(tokens, first);
    bool is_variable = position == 0 && (ampersand < item.end || end == item.end);
    return (struct token_range){first, is_variable ? end : first};
}

/* The token that names the callee, or the range's end. */
static size_t find_call(const struct tokens *tokens, struct token_range range, struct callee callee)
{
    size_t at = range.first;
    while (at < range.end &&
           !(*callee.name ? token_is(tokens, at, callee.name) : is_allocator(tokens, at)))
        at++;
    return at;
}

static bool is_macro(const char *name)
{
    return !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

/* The first variable whose address a call is given. Or an empty range. */
static struct token_range addressed_variable(const struct tokens *tokens, size_t bracket)
{
    struct token_range list = inside(tokens, bracket);
    for (size_t at = list.first; at < list.end; at = token_skip(tokens, at))
        if (token_is(tokens, at, "&") && token_is_any(tokens, at - 1, "( , )"))
            return (struct token_range){at + 1, variable_end(tokens, at + 1)};
    return (struct token_range){0};
}

/* The variable in one item of a C or C++ statement, or an empty range. */
static struct token_range c_variable(const struct tokens *tokens, struct token_range item,
                                     bool is_first_item, struct callee callee)
{
    size_t call = find_call(tokens, item, callee);
    if (call < item.end && callee.parameter != NO_INDEX && token_is(tokens, call + 1, "("))
        return argument_variable(tokens, call + 1, callee.parameter);
    if (call < item.end && token_is(tokens, call, "posix_memalign") &&
        token_is(tokens, call + 1, "("))
        return argument_variable(tokens, call + 1, 0);
    size_t assignment = item.first;
    while (assignment < call && !token_is(tokens, assignment, "="))
        assignment++;
    bool returns_block = assignment < call && !token_is_any(tokens, assignment - 1, STATUS_NAMES);
    if (!returns_block && call < item.end && token_is(tokens, call + 1, "(")) {
        struct token_range addressed = addressed_variable(tokens, call + 1);
        if (addressed.first < addressed.end)
            return addressed;
    }
    if (assignment < call)
        return (struct token_range){variable_start(tokens, assignment), assignment};

    size_t bracket = tokens_find(tokens, item, "(");
    if (bracket == item.end || !token_is_name(tokens, bracket - 1))
        return (struct token_range){0};
    size_t name = bracket - 1;
    if (token_is_any(tokens, name - 1, ". ->"))
        return (struct token_range){variable_start(tokens, name - 1), name - 1};
    if (name == item.first && is_macro(tokens->items[name].text))
        return argument_variable(tokens, bracket, 0);
    bool is_declared =
        name == item.first ? !is_first_item : !token_is_any(tokens, name - 1, ":: return");
    return (struct token_range){name, is_declared ? bracket : name};
}

/* Commas in a template's arguments do not end an item. */
static struct token_range c_item(const struct tokens *tokens, size_t first, size_t end)
{
    struct token_range item = list_item(tokens, first, end);
    while (item.end < end && tokens_find(tokens, item, "( =") == item.end &&
           tokens_find(tokens, (struct token_range){first, item.end}, "<") < item.end)
        item.end = list_item(tokens, item.end + 1, end).end;
    return item;
}

/* The first token after the function's name, which is the parenthesis of its parameters. */
static size_t function_parameters(struct source_line at)
{
    const struct tokens *tokens = at.tokens;
    size_t bracket = tokens_from_line(tokens, at.function_line);
    while (bracket < tokens->count &&
           (!token_is(tokens, bracket, "(") || token_is(tokens, bracket - 1, "__attribute__") ||
            token_is_any(tokens, bracket - 1, FORTRAN_TYPES)))
        bracket = token_skip(tokens, bracket);
    return bracket;
}

static uint32_t parameter_position(struct source_line at, const char *name)
{
    const struct tokens *tokens = at.tokens;
    size_t bracket = function_parameters(at);
    if (bracket == tokens->count || tokens->items[bracket].line > at.function_line + 1)
        return NO_INDEX;
    uint32_t position = 0;
    struct token_range list = inside(tokens, bracket);
    for (size_t index = list.first; index < list.end; index++) {
        if (token_is(tokens, index, name))
            return position;
        position += token_is(tokens, index, ",");
    }
    return NO_INDEX;
}

static bool is_returned(struct source_line at, const char *name)
{
    const struct tokens *tokens = at.tokens;
    if (tokens->is_fortran)
        return false;
    size_t body =
        tokens_find(tokens, (struct token_range){function_parameters(at), tokens->count}, "{");
    size_t end = body < tokens->count ? token_skip(tokens, body) : body;
    for (size_t index = tokens_from_line(tokens, at.line); index < end; index++) {
        if (!token_is(tokens, index, "return"))
            continue;
        size_t last = statement_around(tokens, index).end - 1;
        while (token_is(tokens, last, ")"))
            last--;
        if (token_is(tokens, last, name) && !token_is_any(tokens, last - 1, ". -> ,"))
            return true;
    }
    return false;
}

static void add_allocated(struct allocated_list *list, struct source_line at,
                          struct token_range variable)
{
    if (variable.first >= variable.end)
        return;
    struct allocated allocated = {.name = spell_variable(at.tokens, variable)};
    while (is_word_character(allocated.name[allocated.base_length]))
        allocated.base_length++;
    char *base = text_copy_prefix(allocated.name, allocated.base_length);
    allocated.is_returned = is_returned(at, base);
    allocated.parameter = parameter_position(at, base);
    ARRAY_PUSH(list, allocated);
    free(base);
}

static void read_c_statement(struct allocated_list *list, struct source_line at,
                             struct token_range statement, struct callee callee)
{
    const struct tokens *tokens = at.tokens;
    if (token_is(tokens, statement.first, "return")) {
        ARRAY_PUSH(list, ((struct allocated){text_copy(""), 0, true, NO_INDEX}));
        return;
    }
    /* A constructor's initializers follow a colon. */
    size_t colon = tokens_find(tokens, statement, ": ?");
    bool is_first = !token_is(tokens, colon, ":") || !token_is(tokens, colon - 1, ")");
    size_t call = find_call(tokens, statement, callee);
    bool calls_constructor =
        call < tokens_find(tokens, statement, "( =") && !token_is(tokens, call + 1, "(");
    for (size_t first = is_first ? statement.first : colon + 1; first < statement.end;) {
        struct token_range item = c_item(tokens, first, statement.end);
        bool is_on_line = first < item.end && tokens->items[first].line <= at.line &&
                          at.line <= tokens->items[item.end - 1].line;
        if (is_on_line && (call == statement.end || calls_constructor ||
                           find_call(tokens, item, callee) < item.end))
            add_allocated(list, at, c_variable(tokens, item, is_first, callee));
        first = item.end + 1;
        is_first = false;
    }
}

static void read_fortran_statement(struct allocated_list *list, struct source_line at,
                                   struct token_range statement, struct callee callee)
{
    const struct tokens *tokens = at.tokens;
    size_t call = find_call(tokens, statement, callee);
    if (callee.parameter != NO_INDEX && call < statement.end && token_is(tokens, call + 1, "(")) {
        add_allocated(list, at, argument_variable(tokens, call + 1, callee.parameter));
        return;
    }
    bool is_declaration = token_is_any(tokens, statement.first, FORTRAN_TYPES);
    if (token_is(tokens, statement.first, "allocate") && token_is(tokens, statement.first + 1, "("))
        statement = inside(tokens, statement.first + 1);
    else if (!is_declaration)
        return;
    size_t colons = tokens_find(tokens, statement, "::");
    size_t first = colons < statement.end ? colons + 1 : statement.first;
    while (is_declaration && colons == statement.end && first < statement.end &&
           (token_is_any(tokens, first, FORTRAN_TYPES) || token_is(tokens, first, "precision") ||
            !token_is_name(tokens, first)))
        first = token_skip(tokens, first);
    bool all_are_arrays = !is_declaration || tokens_find(tokens, statement, "dimension") < colons;
    for (struct token_range item; first < statement.end; first = item.end + 1) {
        item = list_item(tokens, first, statement.end);
        if (variable_end(tokens, first) == item.end && (all_are_arrays || item.end > first + 1) &&
            !(is_declaration && parameter_position(at, tokens->items[first].text) != NO_INDEX))
            add_allocated(list, at, item);
    }
}

struct allocated_list variables_allocated(struct source_line at, struct callee callee)
{
    const struct tokens *tokens = at.tokens;
    struct token_range line = {tokens_from_line(tokens, at.line),
                               tokens_from_line(tokens, at.line + 1)};
    bool has_call = find_call(tokens, line, callee) < line.end;
    struct allocated_list list = {0};
    for (size_t next = line.first; next < line.end;) {
        struct token_range statement = without_prefix(tokens, statement_around(tokens, next));
        next = statement.end + 1;
        if (has_call && find_call(tokens, statement, callee) == statement.end)
            continue;
        if (tokens->is_fortran)
            read_fortran_statement(&list, at, statement, callee);
        else
            read_c_statement(&list, at, statement, callee);
    }
    return list;
}

void allocated_list_free(struct allocated_list *list)
{
    FOR_EACH (struct allocated, allocated, list)
        free(allocated->name);
    free(list->items);
}

struct text_list variables_subscripted(struct source_line at, bool are_assigned)
{
    const struct tokens *tokens = at.tokens;
    struct text_list names = {0};
    size_t last = tokens_from_line(tokens, at.line + 1) - 1;
    if (last >= tokens->count || tokens->items[last].line != at.line)
        return names;
    while (last > 0 && is_boundary(tokens, last))
        last--;
    struct token_range statement = statement_around(tokens, last);
    size_t assignment = tokens_find(tokens, statement, ASSIGNMENTS);
    if (are_assigned)
        statement.end = assignment;
    else if (token_is(tokens, assignment, "="))
        statement.first = assignment;
    for (size_t first = statement.first; first < statement.end; first++) {
        if (!token_is_name(tokens, first) || token_is_any(tokens, first, "if sqrt abs min max mod"))
            continue;
        struct token_range variable = {first, variable_end(tokens, first)};
        bool is_member = token_is_any(tokens, first - 1, tokens->is_fortran ? "%" : ". ->");
        char *name = spell_variable(tokens, variable);
        if (!is_member && tokens_find(tokens, variable, subscript_opening(tokens)) < variable.end &&
            text_list_find(&names, name) == names.count)
            text_list_add(&names, name);
        free(name);
    }
    return names;
}
