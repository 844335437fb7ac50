/* Each tagged store runs a known number of times. The bounds are volatile, so no loop unrolls. */
#include "loops.h"

volatile int sink;
volatile int ten = 10;

__attribute__((always_inline)) static inline void inner_helper(void)
{
    for (int k = 0; k < ten; k++) /* @helper_loop */
        sink = k;                 /* @helper_store */
}

__attribute__((always_inline)) static inline void outer_helper(void)
{
    inner_helper(); /* @inner_call */
}

__attribute__((noinline)) static void nest(void)
{
    for (int i = 0; i < ten; i++) {     /* @outer_loop */
        sink = i;                       /* @outer_store */
        for (int j = 0; j < ten; j++) { /* @inner_loop */
            sink = j;                   /* @inner_store */
            outer_helper();             /* @outer_call */
        }
    }
}

int main(void)
{
    nest();
    library_loop(&sink, &ten);
    return 0;
}
