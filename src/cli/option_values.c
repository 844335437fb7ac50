#include "cli/option_values.h"
#include "base/number_list.h"

#include <math.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

static bool set_text(char **field, const char *value, struct error *error)
{
    free(*field);
    *field = text_copy(value);
    return *value || FAIL_USAGE(error, "give a value that is not empty");
}

bool set_output(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->output, value, error);
}

bool set_rank_pattern(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->rank_pattern, value, error);
}

bool set_title(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->title, value, error);
}

bool set_sort(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->metrics.sort, value, error);
}

static bool set_numbers(char **field, const char *value, struct error *error)
{
    return number_list_is_valid(value)
               ? set_text(field, value, error)
               : FAIL_USAGE(error, "give numbers and ranges, such as 0,4-7");
}

bool set_ranks(struct job *job, const char *value, struct error *error)
{
    return set_numbers(&job->selection.ranks, value, error);
}

bool set_threads(struct job *job, const char *value, struct error *error)
{
    return set_numbers(&job->selection.threads, value, error);
}

bool set_start(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->selection.functions[CUT_START], value, error);
}

bool set_stop(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->selection.functions[CUT_STOP], value, error);
}

bool add_category(struct job *job, const char *value, struct error *error)
{
    return category_rules_add(&job->metrics.categories, value, error);
}

bool add_growth_limit(struct job *job, const char *value, struct error *error)
{
    const char *equals = strrchr(value, '=');
    char *end = NULL;
    double percent = equals ? strtod(equals + 1, &end) : 0;
    if (!equals || end == equals + 1 || (*end && !text_equal(end, "%")) || !isfinite(percent))
        return FAIL_USAGE(error, "write METRIC=PERCENT, such as d1_misses=2.5");
    char *metric = text_copy_prefix(value, (size_t)(equals - value));
    ARRAY_PUSH(&job->growth_limits, ((struct growth_limit){metric, percent}));
    return true;
}

bool set_tracer(struct job *job, const char *value, struct error *error)
{
    return set_text(&job->recording.tracer, value, error);
}

static bool read_amount(const char *value, uint64_t least, uint64_t *amount, struct error *error)
{
    return (text_to_size(value, amount) && *amount >= least && *amount <= INT64_MAX / 2) ||
           FAIL_USAGE(error, "give a number such as 5000, 200M or 1G");
}

bool set_skip(struct job *job, const char *value, struct error *error)
{
    return read_amount(value, 0, &job->recording.window.skip, error);
}

bool set_length(struct job *job, const char *value, struct error *error)
{
    return read_amount(value, 1, &job->recording.window.length, error);
}

bool set_period(struct job *job, const char *value, struct error *error)
{
    return read_amount(value, 1, &job->recording.window.period, error);
}

bool set_max_size(struct job *job, const char *value, struct error *error)
{
    return read_amount(value, 1, &job->recording.max_size, error);
}

bool set_memory(struct job *job, const char *value, struct error *error)
{
    job->memory = NO_VALUE;
    return strcasecmp(value, "none") == 0 ||
           (text_to_size(value, &job->memory) && job->memory > 0) ||
           FAIL_USAGE(error, "give a size such as 1500M or 2G, or \"none\"");
}

struct choice {
    const char *name;
    unsigned bits;
};

/* Adds the bits of each name in a comma-separated list. */
static bool choose(const char *list, const struct choice *choices, size_t count, unsigned *bits,
                   struct error *error)
{
    struct text_list names = text_split(list, ", ");
    bool ok = names.count > 0;
    for (size_t n = 0; ok && n < names.count; n++) {
        size_t found = 0;
        while (found < count && strcasecmp(choices[found].name, names.items[n]) != 0)
            found++;
        ok = found < count;
        *bits |= ok ? choices[found].bits : 0;
    }
    text_list_free(&names);
    if (ok)
        return true;
    char *known = NULL;
    for (size_t i = 0; i < count; i++)
        text_append(&known, "%s%s", i ? ", " : "", choices[i].name);
    error_set(error, EXIT_USAGE, "choose from %s", known);
    free(known);
    return false;
}

bool set_analyses(struct job *job, const char *value, struct error *error)
{
    struct choice choices[ANALYSIS_COUNT + 1] = {[ANALYSIS_COUNT] = {"all", ALL_ANALYSES}};
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        choices[i] = (struct choice){analyses[i]->name, 1U << i};
    return choose(value, choices, COUNT_OF(choices), &job->named_analyses, error);
}

bool set_formats(struct job *job, const char *value, struct error *error)
{
    struct choice choices[FORMAT_COUNT];
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        choices[i] = (struct choice){report_formats[i].name, 1U << i};
    bool ok = choose(value, choices, COUNT_OF(choices), &job->formats, error);
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (job->formats >> i & 1 && report_formats[i].needs_gcov && !job->needed_by[NEED_GCOV])
            job->needed_by[NEED_GCOV] = text_format("--format %s", report_formats[i].name);
    return ok;
}

bool set_sections(struct job *job, const char *value, struct error *error)
{
    /* The short names are hpcproftt's. */
    static const struct choice choices[] = {
        {"program", 1 << SECTION_PROGRAM},     {"pgm", 1 << SECTION_PROGRAM},
        {"module", 1 << SECTION_MODULE},       {"lm", 1 << SECTION_MODULE},
        {"file", 1 << SECTION_FILE},           {"f", 1 << SECTION_FILE},
        {"procedure", 1 << SECTION_PROCEDURE}, {"p", 1 << SECTION_PROCEDURE},
        {"loop", 1 << SECTION_LOOP},           {"l", 1 << SECTION_LOOP},
        {"statement", 1 << SECTION_STATEMENT}, {"s", 1 << SECTION_STATEMENT},
        {"source", 1 << SECTION_SOURCE},       {"src", 1 << SECTION_SOURCE},
        {"top-down", 1 << SECTION_TOP_DOWN},   {"callers", 1 << SECTION_CALLERS},
        {"tables", 1 << SECTION_TABLES},       {"sum", (1 << SECTION_TABLES) - 1},
        {"all", (1 << SECTION_COUNT) - 1},
    };
    return choose(value, choices, COUNT_OF(choices), &job->sections, error);
}

bool set_metric_mode(struct job *job, const char *value, struct error *error)
{
    enum { SPREAD = 1, THREADS = 2 };
    static const struct choice choices[] = {{"sum", 0}, {"stats", SPREAD}, {"thread", THREADS}};
    unsigned modes = 0;
    bool ok = choose(value, choices, COUNT_OF(choices), &modes, error);
    job->metrics.wants_spread |= (modes & SPREAD) != 0;
    job->metrics.wants_threads |= (modes & THREADS) != 0;
    job->metrics.has_mode = true;
    return ok;
}

/* An analysis's own option asks for that analysis. */
static void imply(struct job *job, const struct analysis *analysis)
{
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        job->implied_analyses |= (unsigned)(analyses[i] == analysis) << i;
}

static bool read_power_of_two(const char *value, uint64_t least, uint64_t most, uint64_t *size,
                              struct error *error)
{
    if (text_to_size(value, size) && is_power_of_two(*size) && *size >= least && *size <= most)
        return true;
    return FAIL_USAGE(error, "give a power of two from %s to %s", format_size(least).text,
                      format_size(most).text);
}

bool set_line_size(struct job *job, const char *value, struct error *error)
{
    return read_power_of_two(value, 1, UINT64_C(1) << 30, &job->analysis.line_size, error);
}

bool set_region_size(struct job *job, const char *value, struct error *error)
{
    imply(job, &regions_analysis);
    return read_power_of_two(value, 8, UINT64_C(1) << 40, &job->analysis.region_size, error);
}

static bool set_cache(struct job *job, enum cache_name name, const char *value, struct error *error)
{
    enum { LEAST_LINE = 16, LARGEST_LINE = 1 << 20, MOST_WAYS = 1 << 12, MOST_LINES = 1 << 26 };
    struct cache_geometry *cache = &job->analysis.caches[name];
    struct text_list fields = text_split(value, ",");
    bool ok = fields.count == 3 && text_to_size(fields.items[0], &cache->size) &&
              text_to_u64(fields.items[1], &cache->ways) &&
              text_to_size(fields.items[2], &cache->line_size);
    text_list_free(&fields);
    imply(job, &cache_analysis);
    if (!ok)
        return FAIL_USAGE(error, "write SIZE,WAYS,LINE, such as 32K,8,64");
    if (!is_power_of_two(cache->line_size) || cache->line_size < LEAST_LINE ||
        cache->line_size > LARGEST_LINE)
        return FAIL_USAGE(error, "LINE must be a power of two from 16 to 1M");
    if (cache->ways < 1 || cache->ways > MOST_WAYS || cache->size / cache->line_size > MOST_LINES)
        return FAIL_USAGE(error, "a cache can have 1 to 4096 ways, and 2^26 lines at most");
    uint64_t set_size = cache->ways * cache->line_size;
    if (cache->size % set_size != 0 || !is_power_of_two(cache->size / set_size))
        return FAIL_USAGE(error,
                          "the number of sets, SIZE / (WAYS * LINE), must be a power of two");
    return true;
}

bool set_i1(struct job *job, const char *value, struct error *error)
{
    return set_cache(job, CACHE_I1, value, error);
}

bool set_d1(struct job *job, const char *value, struct error *error)
{
    return set_cache(job, CACHE_D1, value, error);
}

bool set_ll(struct job *job, const char *value, struct error *error)
{
    return set_cache(job, CACHE_LL, value, error);
}

bool set_reuse(struct job *job, const char *value, struct error *error)
{
    imply(job, &reuse_analysis);
    job->analysis.reuse_of_instructions = strcasecmp(value, "all") == 0;
    return job->analysis.reuse_of_instructions || strcasecmp(value, "data") == 0 ||
           FAIL_USAGE(error, "choose data or all");
}

bool set_sharing_minimum(struct job *job, const char *value, struct error *error)
{
    imply(job, &sharing_analysis);
    return text_to_u64(value, &job->analysis.sharing_minimum) ||
           FAIL_USAGE(error, "give a number of accesses");
}

bool set_top(struct job *job, const char *value, struct error *error)
{
    job->analysis.top = NO_VALUE;
    return strcasecmp(value, "all") == 0 || text_to_u64(value, &job->analysis.top) ||
           FAIL_USAGE(error, "give a number of rows, or \"all\"");
}

bool set_hot_threshold(struct job *job, const char *value, struct error *error)
{
    return text_to_u64(value, &job->metrics.hot_threshold) ||
           FAIL_USAGE(error, "give a number of calls");
}

bool set_unroll(struct job *job, const char *value, struct error *error)
{
    return (text_to_u64(value, &job->metrics.unroll) && job->metrics.unroll > 0) ||
           FAIL_USAGE(error, "give the number of copies of a loop's body, such as 4");
}

/* With all terms this small, no product of them overflows. */
enum { LARGEST_FACTOR_TERM = 1000000 };

static bool read_factor(const char *value, struct ratio *factor, struct error *error)
{
    return (text_to_ratio(value, factor) && factor->numerator <= LARGEST_FACTOR_TERM &&
            factor->denominator <= LARGEST_FACTOR_TERM) ||
           FAIL_USAGE(error, "give a factor of up to six digits, such as 3, 0.25 or 2/3");
}

bool set_scale(struct job *job, const char *value, struct error *error)
{
    return read_factor(value, &job->analysis.scale, error);
}

bool add_weight(struct job *job, const char *value, struct error *error)
{
    const char *equals = strrchr(value, '=');
    struct input_weight weight;
    if (!equals || equals == value)
        return FAIL_USAGE(error, "write INPUT=FACTOR");
    if (!read_factor(equals + 1, &weight.factor, error))
        return false;

    char *path = text_copy_prefix(value, (size_t)(equals - value));
    weight.path = path_absolute(path);
    free(path);
    ARRAY_PUSH(&job->analysis.weights, weight);
    /* With the absolute path, so that config.xml works from any folder. */
    text_list_add(&job->recorded_options, "weight");
    ARRAY_PUSH(&job->recorded_options, text_format("%s%s", weight.path, equals));

    uint64_t *common = &job->analysis.weight_denominator;
    *common *=
        weight.factor.denominator / greatest_common_divisor(*common, weight.factor.denominator);
    return *common <= LARGEST_FACTOR_TERM ||
           FAIL_USAGE(error,
                      "the weights have no small common denominator; write them as decimals");
}

bool add_mmu_windows(struct job *job, const char *value, struct error *error)
{
    enum { LONGEST_WINDOW = 1000000000, MOST_WINDOWS = 1000 };
    struct u64_array *windows = &job->analysis.mmu_windows;
    struct text_list words = text_split(value, ", ");
    bool ok = words.count > 0 && windows->count + words.count <= MOST_WINDOWS;
    for (size_t i = 0; ok && i < words.count; i++) {
        char *unit;
        uint64_t length = strtoull(words.items[i], &unit, 10);
        ok = length > 0 && length <= LONGEST_WINDOW &&
             (!*unit || text_equal(unit, "ms") || text_equal(unit, "s"));
        ARRAY_PUSH(windows, *unit == 's' ? length * 1000 : length);
    }
    text_list_free(&words);
    u64_array_make_set(windows);
    return ok ||
           FAIL_USAGE(error,
                      "give up to 1000 whole numbers of milliseconds or seconds, such as 250,1s");
}

bool add_structure(struct job *job, const char *value, struct error *error)
{
    (void)error;
    text_list_add(&job->structure_files, value);
    return true;
}

bool add_search_folder(struct job *job, const char *value, struct error *error)
{
    return path_rules_search(&job->rules, value, NULL, error);
}

/* OLD=NEW, where "\=" is a literal equals sign. */
bool add_replacement(struct job *job, const char *value, struct error *error)
{
    char *sides = text_copy(value);
    char *out = sides;
    const char *new_prefix = NULL;
    size_t separators = 0;
    for (const char *in = value; *in; in++) {
        bool is_escape = in[0] == '\\' && in[1] == '=';
        in += is_escape;
        *out++ = *in;
        if (*in == '=' && !is_escape) {
            separators++;
            out[-1] = '\0';
            new_prefix = out;
        }
    }
    *out = '\0';
    if (separators == 1)
        path_rules_replace(&job->rules, sides, new_prefix);
    free(sides);
    return separators == 1 || FAIL_USAGE(error, "write OLD=NEW, with \\= for a literal =");
}

bool job_add_derivation(struct job *job, struct derivation derivation, struct error *error)
{
    struct formula formula = {0};
    bool ok = *derivation.name ? formula_parse(derivation.formula, &formula, error)
                               : FAIL_USAGE(error, "the metric needs a name");
    formula_free(&formula);
    derivation.name = text_copy(derivation.name);
    derivation.formula = text_copy(derivation.formula);
    ARRAY_PUSH(&job->metrics.derivations, derivation);
    return ok;
}

bool add_derivation(struct job *job, const char *value, struct error *error)
{
    char *name = text_copy(value);
    char *formula = strchr(name, '=');
    if (formula)
        *formula++ = '\0';
    bool ok = formula ? job_add_derivation(
                            job, (struct derivation){text_trim(name), formula, true, true}, error)
                      : FAIL_USAGE(error, "write NAME=FORMULA");
    free(name);
    return ok;
}
