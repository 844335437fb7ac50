/* Patches a page of its own code, as UCX does to the C library. The kernel then lists that page as
 * a mapping of its own, and an instruction begins in the page before it. */
#include <stdint.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

void cross_page(void);
extern volatile uint8_t last_byte_of_page[];

#ifdef __x86_64__
__asm__(".text\n"
        ".balign 4096\n"
        ".skip 4095\n"
        "last_byte_of_page:\n"
        "cross_page: mov $1, %eax\n"
        "ret\n"
        ".balign 4096\n");
#endif

static volatile int cell;

int main(void)
{
    volatile uint8_t *page = last_byte_of_page + 1;
    if (mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return 1;
    *page = 2;
    if (mprotect((void *)page, PAGE, PROT_READ | PROT_EXEC) != 0)
        return 1;
    for (int i = 0; i < 1000; i++) {
        cross_page();
        cell = i; /* @store */
    }
    return 0;
}
