/* What <string.h> lacks. */
#ifndef SUPPORT_STRINGS_H
#define SUPPORT_STRINGS_H

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && !strcmp(text + length - tail, suffix);
}

/* Whether `word` is among those of "a b c". */
static inline bool is_one_of(const char *word, const char *words) {
  while (*words) {
    size_t length = strcspn(words, " ");
    if (strlen(word) == length && strncmp(word, words, length) == 0) return true;
    words += length + (words[length] == ' ');
  }
  return false;
}

#endif
