#include "import/table/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* Exact are the forms that spell out every digit, and R's, which only leave out zeros to be
 * shorter. Spreadsheets round with a capital E, and printf's %g rounds to six digits. */
static bool parse_scientific(const char *text, uint64_t *value)
{
    enum { MOST_SHORT_DECIMALS = 4, MOST_EXPONENT = 15 };
    const char *decimals = text + 1 + (text[1] == '.' || text[1] == ',');
    size_t count = decimals > text + 1 ? strspn(decimals, DIGITS) : 0;
    const char *mark = decimals + count;
    if (*mark != 'e' && *mark != 'E')
        return false;
    const char *digits = mark + 1 + (mark[1] == '+');
    char *end;
    uint64_t exponent = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || exponent > MOST_EXPONENT)
        return false;

    *value = (uint64_t)(text[0] - '0');
    for (size_t i = 0; i < exponent; i++)
        *value = *value * 10 + (i < count ? (uint64_t)(decimals[i] - '0') : 0);
    if (*value > UINT64_C(1) << 53)
        return false;
    if (count >= exponent)
        return decimals + exponent + strspn(decimals + exponent, "0") == mark;
    bool is_shorter = strlen(text) <= exponent + 1;
    return *mark == 'e' && mark[-1] != '0' &&
           (count == 0 || (is_shorter && count <= MOST_SHORT_DECIMALS));
}

bool table_parse_number(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return false;
    bool is_hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    char *end;
    errno = 0;
    *value = strtoull(text, &end, is_hex ? 16 : 10);
    size_t zeros = !is_hex && (*end == '.' || *end == ',') ? strspn(end + 1, "0") : 0;
    if (zeros > 0 && zeros != 3)
        end += 1 + zeros;
    return *end ? parse_scientific(text, value) : errno == 0;
}

const char *table_number_remedy(const char *text)
{
    size_t length = strlen(text);
    if (length == 0)
        return "fill it in, or remove the row";
    if (strspn(text, "0123456789abcdefABCDEF") == length && strspn(text, DIGITS) < length)
        return "write hexadecimal numbers with 0x";
    if (strspn(text, "0123456789.,eE+") == length && strpbrk(text, "eE"))
        return "it may have been rounded; export whole numbers with all their digits (in a "
               "spreadsheet, format the column as text)";
    if (strspn(text, "0123456789.,") == length)
        return "give whole numbers below 2^64 without separators, in a smaller unit if need be";
    return "give a whole number that is not negative, or remove the column";
}
