/* Shapes that can derail loop finding. It includes nothing, so it builds for any target. */
extern volatile int sink;
__attribute__((cold)) void rare(int value);
_Noreturn void abort(void);
void dispatch(const int *codes, int count);
void straight(int first, int second);
void with_cold_part(const int *values, int count);
void irreducible(int count);
void scale(float *restrict to, const float *restrict from, int count);

#define CASE(number) \
    case number: \
        sink = (number)*3; \
        sink ^= (number); \
        break

#define SWITCH(selector) \
    switch (selector) { \
        CASE(0); \
        CASE(1); \
        CASE(2); \
        CASE(3); \
        CASE(4); \
        CASE(5); \
        CASE(6); \
        CASE(7); \
        CASE(8); \
        CASE(9); \
        CASE(10); \
        CASE(11); \
        CASE(12); \
    default: \
        break; \
    }

void dispatch(const int *codes, int count)
{
    for (int i = 0; i < count; i++)
        SWITCH(codes[i]) /* @switch_in_loop */
}

void straight(int first, int second)
{
    if (first < 0)
        abort();
    SWITCH(first)
    SWITCH(second)
}

void with_cold_part(const int *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] < 0) {
            rare(i);
            sink = values[i]; /* @cold_store */
        }
    }
}

void irreducible(int count)
{
    if (sink)
        goto second;
first:
    sink = count; /* @irreducible_store */
second:
    sink = count * 5;
    if (sink + count-- > 0)
        goto first;
}

void scale(float *restrict to, const float *restrict from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = from[i] * 3; /* @vector_store */
}
