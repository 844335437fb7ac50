/* The calls that wait with a signal mask of their own. A handler that interrupts one starts from
 * that mask, but the kernel tells it only the usual one. So these note it for delivery.c. */
#undef _FORTIFY_SOURCE /* with which the C library defines a ppoll of its own */

#include "runtime/originals.h"
#include "runtime/thread.h"

static int end_wait(int result)
{
    this_thread.wait_mask = NULL;
    return result;
}

EXPORTED int sigsuspend(const sigset_t *set)
{
    this_thread.wait_mask = set;
    return end_wait(originals()->sigsuspend(set));
}

EXPORTED int pselect(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
                     const struct timespec *timeout, const sigset_t *sigmask)
{
    this_thread.wait_mask = sigmask;
    return end_wait(originals()->pselect(nfds, readfds, writefds, exceptfds, timeout, sigmask));
}

EXPORTED int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
                   const sigset_t *ss)
{
    this_thread.wait_mask = ss;
    return end_wait(originals()->ppoll(fds, nfds, timeout, ss));
}

EXPORTED int epoll_pwait(int epfd, struct epoll_event *events, int maxevents, int timeout,
                         const sigset_t *ss)
{
    this_thread.wait_mask = ss;
    return end_wait(originals()->epoll_pwait(epfd, events, maxevents, timeout, ss));
}
