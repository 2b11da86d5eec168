/* A fast fingerprint, to notice that memory has changed. */
#ifndef CORE_SUPPORT_HASH_H
#define CORE_SUPPORT_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

/* Much is hashed in several lanes, which the processor works on at once. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
  enum { LANES = 8 };
  const unsigned char *at = bytes;
  if (count >= LANES * LANES * sizeof hash) {
    uint64_t lanes[LANES] = {0}, words[LANES];
    for (; count >= sizeof words; count -= sizeof words, at += sizeof words) {
      memcpy(words, at, sizeof words);
      for (int i = 0; i < LANES; i++) lanes[i] = hash_word(lanes[i] + 1, words[i]);
    }
    for (int i = 0; i < LANES; i++) hash = hash_word(hash, lanes[i]);
  }
  for (uint64_t word; count >= sizeof word; count -= sizeof word, at += sizeof word) {
    memcpy(&word, at, sizeof word);
    hash = hash_word(hash, word);
  }
  while (count--) hash = hash_word(hash, *at++);
  return hash;
}

#endif
