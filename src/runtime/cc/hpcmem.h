/* Limits `hpcmem record` to a part of a program that is built with `hpcmem cc`.
 *
 * A program that calls hpcmem_start anywhere is recorded only from that call on. Both calls act on
 * all threads of the process. Fortran uses `call hpcmem_start()` and `call hpcmem_stop()`. */
#ifndef HPCMEM_RUNTIME_HPCMEM_H
#define HPCMEM_RUNTIME_HPCMEM_H

#ifdef __cplusplus
extern "C" {
#endif

void hpcmem_start(void);
void hpcmem_stop(void);

#ifdef __cplusplus
}
#endif

#endif
