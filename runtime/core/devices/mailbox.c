#include "core/devices/mailbox.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Mailbox {
  acc2gpu_mailbox box;
  size_t read; /* Words that are printed. */
};

acc2gpu_mailbox *mailbox_of(Device *device) {
  if (!device->mailbox) {
    void *memory;
    check_status(backend.allocate(MEMORY_PINNED, sizeof(Mailbox), &memory), "allocating");
    if (!memory) fail("out of pinned host memory");
    device->mailbox = memset(memory, 0, sizeof(Mailbox));
  }
  return &device->mailbox->box;
}

static void print_plain(const char *text, const char *end) {
  for (; text < end; text += 1 + (text[0] == '%' && text[1] == '%')) fputc(*text, stderr);
}

/* The conversion as a format that takes one value. The caller frees it. */
static char *without_stars(acc2gpu_conversion found, const unsigned long long *values) {
  char *format = allocate_zeroed(found.end - found.begin + 12 * found.stars + 1, 1), *out = format;
  for (const char *at = found.begin; at < found.end; at++) {
    int number = *at == '*' ? (int)*values++ : 0;
    if (*at != '*')
      *out++ = *at;
    else if (at[-1] == '.' && number < 0)
      out--;
    else
      out += sprintf(out, "%d", number);
  }
  return format;
}

static void print_letter(const unsigned long long *letter) {
  long count = (long)letter[1];
  const unsigned long long *values = letter + 2;
  const char *text = (const char *)(values + count), *strings = text + strlen(text) + 1;
  acc2gpu_conversion found = {.end = text};
  for (; acc2gpu_next_conversion(&found, values, count); text = found.end) {
    print_plain(text, found.begin);
    char *format = without_stars(found, values), kind = found.end[-1];
    union {
      unsigned long long bits;
      double real;
    } value = {values[found.stars]};
    bool is_long = strpbrk(format, "lztj");
    if (kind == 's' && !is_long)
      fprintf(stderr, format, strings);
    else if (kind == 'p')
      fprintf(stderr, format, (void *)(uintptr_t)value.bits);
    else if (strchr("aAeEfFgG", kind))
      fprintf(stderr, format, value.real);
    else if (!strchr("cdiouxX", kind))
      fputs(format, stderr);
    else if (is_long)
      fprintf(stderr, format, value.bits);
    else
      fprintf(stderr, format, (unsigned)value.bits);
    if (kind == 's') strings += strlen(strings) + 1;
    free(format);
    values += found.stars + 1;
    count -= found.stars + 1;
  }
  print_plain(text, text + strlen(text));
}

/* Exit handlers do not run: they could use the device, whose lock is held and which has stopped. */
void read_mail(const acc2gpu_mailbox *box) {
  Mailbox *mailbox = (Mailbox *)box;
  bool has_exited = __atomic_load_n(&box->has_exited, __ATOMIC_ACQUIRE);
  while (mailbox->read < ACC2GPU_MAILBOX_WORDS) {
    const unsigned long long *letter = &box->words[mailbox->read];
    unsigned long long head = __atomic_load_n(letter, __ATOMIC_ACQUIRE);
    /* An exit stops other threads in the middle of their letters. */
    if (head & ACC2GPU_LETTER_DONE)
      print_letter(letter);
    else if (!has_exited)
      break;
    mailbox->read += head ? head & ~ACC2GPU_LETTER_DONE : 1;
  }
  if (!has_exited) return;
  if (box->line)
    fail_with(acc_error_execution, &(Site){box->file, box->line, NULL, "routine"}, "%s",
              box->error);
  fflush(NULL);
  _exit(box->status);
}

void read_mail_of(const Device *device) {
  if (device->mailbox) read_mail(&device->mailbox->box);
}

void empty_mailbox(const Device *device, const Site *site) {
  Mailbox *mailbox = device->mailbox;
  read_mail(&mailbox->box);
  if (!mailbox->box.used) return;
  if (mailbox->box.used > ACC2GPU_MAILBOX_WORDS)
    say_at(site, "warning", "kernels wrote more to stderr than fits in %zu KiB; the rest is lost",
           sizeof mailbox->box.words / 1024);
  memset(mailbox->box.words, 0, mailbox->read * sizeof *mailbox->box.words);
  mailbox->box.used = mailbox->read = 0;
}
