#include "features/jvm/log/decorations.h"

#include "base/text.h"
#include "features/jvm/log/scanning.h"

void decorations_split(char *line, struct decorations *decorations)
{
    size_t count = 0;
    size_t at = 0;
    while (line[at] == '[' && count < MOST_DECORATIONS) {
        size_t closing = at + 1 + strcspn(line + at + 1, "[]");
        if (line[closing] != ']')
            break;
        decorations->fields[count] = line + at + 1;
        decorations->ends[count++] = at = closing + 1;
    }
    decorations->count = count;
    decorations->message = line + at + (count > 0 && line[at] == ' ');
}

static bool field_is(const char *field, const char *text)
{
    size_t length = strlen(text);
    return strncmp(field, text, length) == 0 && (field[length] == ' ' || field[length] == ']');
}

bool decorations_have_tags(const struct decorations *decorations, const char *tags)
{
    return decorations->count > 0 && field_is(decorations->fields[decorations->count - 1], tags);
}

bool decorations_have_gc_tag(const struct decorations *decorations)
{
    return decorations_have_tags(decorations, "gc") ||
           (decorations->count > 0 && BEGINS(decorations->fields[decorations->count - 1], "gc,"));
}

bool decorations_are_verbose(const struct decorations *decorations)
{
    for (size_t i = decorations->count > 2 ? decorations->count - 2 : 0; i < decorations->count;
         i++)
        if (BEGINS(decorations->fields[i], "debug") || BEGINS(decorations->fields[i], "trace"))
            return true;
    return false;
}

static uint64_t two_digits(const char *at)
{
    return (uint64_t)(at[0] - '0') * 10 + (uint64_t)(at[1] - '0');
}

/* "2026-12-25T11:44:12.311+0000", as nanoseconds since March of 1968. With timegm, the import
 * of a log that has only dates takes a sixth more instructions. */
static bool read_date(const char *at, uint64_t *time)
{
    static const char shape[] = "0000-00-00T00:00:00.000+0000";
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? !is_digit(at[i]) : !at[i] || is_digit(at[i]))
            return false;

    /* With years that start in March, the leap day comes last. */
    uint64_t month = (two_digits(at + 5) + 9) % 12;
    uint64_t year = two_digits(at) * 100 + two_digits(at + 2) - month / 10 - 1968;
    uint64_t days = year * 365 + year / 4 + (153 * month + 2) / 5 + two_digits(at + 8) - 1;
    uint64_t zone = two_digits(at + 24) * 60 + two_digits(at + 26);
    uint64_t minutes = (days * 24 + two_digits(at + 11)) * 60 + two_digits(at + 14) +
                       (at[23] == '-' ? zone : -zone);
    *time = (minutes * 60 + two_digits(at + 17)) * SECOND +
            (two_digits(at + 20) * 10 + (uint64_t)(at[22] - '0')) * MILLISECOND;
    return true;
}

static enum clock_kind read_field(char *field, uint64_t *time)
{
    /* No JVM has been up for so many milliseconds: they count from 1970. */
    const uint64_t longest_uptime = UINT64_C(500000000000);
    char *at = field;
    if (!scan_integer(&at, time))
        return CLOCK_NONE;
    if (*at == '-')
        return read_date(field, time) ? CLOCK_DATE : CLOCK_NONE;
    if (BEGINS(at, "ns"))
        return CLOCK_NANOS;
    if (BEGINS(at, "ms")) {
        enum clock_kind kind = *time > longest_uptime ? CLOCK_WALL_MILLIS : CLOCK_MILLIS;
        *time *= MILLISECOND;
        return kind;
    }
    return scan_decimal(&field, SECOND, time) && *field == 's' ? CLOCK_SECONDS : CLOCK_NONE;
}

uint64_t decorations_wall_time(const struct decorations *decorations)
{
    for (size_t i = 0; i < decorations->count; i++) {
        uint64_t time;
        enum clock_kind kind = read_field(decorations->fields[i], &time);
        if (kind == CLOCK_DATE || kind == CLOCK_WALL_MILLIS)
            return time;
    }
    return NO_VALUE;
}

static bool read_bare_number(char *field, uint64_t *number)
{
    return scan_integer(&field, number) && *skip_spaces(field) == ']';
}

size_t decorations_find_number(const struct decorations *decorations)
{
    size_t i = 0;
    uint64_t number;
    while (i < decorations->count && !read_bare_number(decorations->fields[i], &number))
        i++;
    return i;
}

/* A single number could be a thread's id. */
uint64_t decorations_pid(const struct decorations *decorations)
{
    uint64_t pid;
    uint64_t tid;
    size_t i = decorations_find_number(decorations);
    return i + 1 < decorations->count && read_bare_number(decorations->fields[i], &pid) &&
                   read_bare_number(decorations->fields[i + 1], &tid)
               ? pid
               : NO_VALUE;
}

static bool is_level(const char *field)
{
    static const char *const levels[] = {"info", "debug", "trace", "warning", "error"};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (*field == *levels[i] && field_is(field, levels[i]))
            return true;
    return false;
}

bool decoration_is_clock_or_level(char *field)
{
    uint64_t time;
    return read_field(field, &time) != CLOCK_NONE || is_level(field);
}

/* It stands before the pid, the level and the tags. */
size_t decorations_find_host(const struct decorations *decorations)
{
    size_t end = decorations->count - decorations_have_gc_tag(decorations);
    for (size_t i = 0; i < end; i++) {
        char *field = decorations->fields[i];
        uint64_t number;
        if (is_level(field) || read_bare_number(field, &number))
            break;
        if (read_field(field, &number) == CLOCK_NONE)
            return i;
    }
    return decorations->count;
}

char *decorations_host(const struct decorations *decorations)
{
    size_t i = decorations_find_host(decorations);
    const char *field = i < decorations->count ? decorations->fields[i] : "";
    return text_copy_prefix(field, strcspn(field, " ]"));
}

struct log_clock log_clock_choose(const struct decorations *decorations)
{
    struct log_clock clock = {CLOCK_NONE, 0, 0};
    uint64_t reading = 0;
    uint64_t uptime = NO_VALUE;
    for (size_t i = 0; i < decorations->count; i++) {
        uint64_t time;
        enum clock_kind kind = read_field(decorations->fields[i], &time);
        if (kind == CLOCK_MILLIS || kind == CLOCK_SECONDS)
            uptime = time;
        if (kind != CLOCK_NONE && kind >= clock.kind) {
            clock = (struct log_clock){kind, i, 0};
            reading = time;
        }
    }

    /* Nanoseconds can count from the JVM's start or from any time before it. */
    bool is_uptime = clock.kind == CLOCK_NANOS && uptime == NO_VALUE && reading < 60 * SECOND;
    if (!is_uptime)
        clock.origin = uptime == NO_VALUE ? reading : reading - uptime;
    return clock;
}

uint64_t log_clock_read(const struct log_clock *clock, const struct decorations *decorations)
{
    if (clock->kind == CLOCK_NONE || clock->field >= decorations->count)
        return NO_VALUE;
    uint64_t time;
    char *field = decorations->fields[clock->field];
    if (clock->kind == CLOCK_SECONDS ? !scan_decimal(&field, SECOND, &time) || *field != 's'
                                     : read_field(field, &time) != clock->kind)
        return NO_VALUE;
    /* A wall clock can be set back. */
    time -= clock->origin;
    return time > INT64_MAX ? 0 : time;
}
