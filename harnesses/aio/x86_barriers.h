/* On x86 these fences are no instructions, just as PostgreSQL's barriers are. But they let the
 * checker settle x86 by way of C11, with no search of this code's long store buffers. */
#ifndef AIO_X86_BARRIERS_H
#define AIO_X86_BARRIERS_H

#include "port/atomics.h"

#ifdef __x86_64__
#undef pg_read_barrier_impl
#undef pg_write_barrier_impl
#define pg_read_barrier_impl() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define pg_write_barrier_impl() __atomic_thread_fence(__ATOMIC_RELEASE)
#endif

#endif
