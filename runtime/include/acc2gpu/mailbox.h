/* Host memory in which kernels leave what they write to stderr, and their wish to exit. Neither
 * toolkit can do either. The host does the formatting. Valid as C and as C++. */
#ifndef ACC2GPU_MAILBOX_H
#define ACC2GPU_MAILBOX_H

#ifndef ACC2GPU_ANYWHERE
#define ACC2GPU_ANYWHERE inline
#endif

enum { ACC2GPU_MAILBOX_WORDS = 1 << 17, ACC2GPU_LETTER_DONE = 1 << 30 };

/* A letter is a word with its length in words, which gets DONE last; a word with the number of
 * values; the values; the format; and the string of each %s. Text ends with a zero. */
typedef struct acc2gpu_mailbox {
  unsigned long long used; /* Words that were asked for, which may be more than there are. */
  int has_exited, status;
  int line; /* Zero, or where the kernel gave up, and why. */
  char file[512], error[512];
  unsigned long long words[ACC2GPU_MAILBOX_WORDS];
} acc2gpu_mailbox;

typedef struct acc2gpu_conversion {
  const char *begin, *end;
  int stars;      /* How many values come before its own. */
  long precision; /* Negative for none. */
} acc2gpu_conversion;

/* Moves on from `found->end` to the next conversion, whose values start at `values`. Zero if there
 * is none, or fewer than it needs. */
static ACC2GPU_ANYWHERE int acc2gpu_next_conversion(acc2gpu_conversion *found,
                                                    const unsigned long long *values, long count) {
  const char *at = found->end;
  while (*at && (*at != '%' || at[1] == '%')) at += *at == '%' ? 2 : 1;
  if (!*at) return 0;
  found->begin = at++;
  found->stars = 0;
  found->precision = -1;
  for (; *at; at++) {
    char c = *at;
    if (c == '*' && found->stars++ < count && found->precision >= 0)
      found->precision = (int)values[found->stars - 1];
    else if (c == '.')
      found->precision = 0;
    else if (c >= '0' && c <= '9' && found->precision >= 0 && found->precision < 1L << 31)
      found->precision = 10 * found->precision + (c - '0');
    else if (c >= 'A' && c != 'h' && c != 'l' && c != 'z' && c != 't' && c != 'j')
      break;
  }
  if (!*at || found->stars >= count) return 0;
  found->end = at + 1;
  return 1;
}

#endif
