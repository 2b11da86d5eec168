/* The kernel reads a byte of each page for us, and stops at the first that would fault. */
#include "core/support/readable.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES_PER_CALL = 256 };

/* Of `count` pages from `first` on, `step` bytes apart, how many come before an unreadable one. */
static size_t count_readable(uintptr_t first, ptrdiff_t step, size_t count) {
  char bytes[PAGES_PER_CALL];
  struct iovec pages[PAGES_PER_CALL];
  for (size_t done = 0; done < count; done += PAGES_PER_CALL) {
    size_t asked = smaller(count - done, PAGES_PER_CALL);
    for (size_t i = 0; i < asked; i++)
      pages[i] = (struct iovec){(void *)(first + (done + i) * step), 1};
    ssize_t got = process_vm_readv(getpid(), &(struct iovec){bytes, asked}, 1, pages, asked, 0);
    if (got < 0) return errno == EFAULT ? done : count; /* A sandbox may forbid the question. */
    if ((size_t)got < asked) return done + got;
  }
  return count;
}

Range readable_part(Range range, uintptr_t inside) {
  if (is_empty(range)) return range;
  int error = errno;
  uintptr_t first = range.low / PAGE, last = (range.high - 1) / PAGE;
  uintptr_t page = smaller(larger(inside / PAGE, first), last);
  /* A pointer that is indexed from 1 may lie just below its data. */
  size_t above = count_readable(page * PAGE, PAGE, last - page + 1);
  if (!above && page < last) page++, above = count_readable(page * PAGE, PAGE, last - page + 1);
  size_t below = count_readable((page - 1) * PAGE, -PAGE, page - first);
  errno = error;
  return intersection(range, (Range){(page - below) * PAGE, (page + above) * PAGE});
}
