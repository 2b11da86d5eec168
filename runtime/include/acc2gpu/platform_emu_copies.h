/* Copies to shared memory that go on behind a thread's back, as on NVIDIA's cards. Each is as
 * unkind as it may be: it spoils its target at once, and lands only when it is waited for. */
#ifndef ACC2GPU_PLATFORM_EMU_COPIES_H
#define ACC2GPU_PLATFORM_EMU_COPIES_H

#define ACC2GPU_HAS_ASYNC_COPIES

namespace acc {

struct started_copy {
  unsigned *target, words, group, value[4];
};

struct started_copies {
  enum { most = 512 };
  unsigned first, end, group;
  started_copy ring[most];
};

ACC2GPU_UNCHECKED inline started_copies &own_copies() {
  static started_copies of_threads[1024];
  return of_threads[threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)];
}

ACC2GPU_UNCHECKED inline void note_started(const started_copy &copy) {
  started_copies &own = own_copies();
  if (own.end - own.first == own.most) acc2gpu_emu_trap("too many copies are under way");
  started_copy &noted = own.ring[own.end++ % own.most] = copy;
  noted.group = own.group;
}

/* The oldest copy, unless it is in no group or in one of the latest. */
ACC2GPU_UNCHECKED inline bool take_started(unsigned latest, started_copy &copy) {
  started_copies &own = own_copies();
  if (own.first == own.end || own.group - own.ring[own.first % own.most].group <= latest)
    return false;
  copy = own.ring[own.first++ % own.most];
  return true;
}

template <int count, class T> void start_copy(T *shared, const T *from) {
  using word = unsigned __attribute__((may_alias));
  constexpr unsigned bytes = count * sizeof(T);
  static_assert(bytes == 4 || bytes == 8 || bytes == 16);
  if (((unsigned long)shared | (unsigned long)from) % bytes)
    acc2gpu_emu_trap("a copy to shared memory is misaligned");
  if (acc2gpu_emu_is_local(from) || acc2gpu_emu_is_shared(from))
    acc2gpu_emu_trap("a copy to shared memory does not come from device memory");
  started_copy copy = {(unsigned *)shared, bytes / 4, 0, {}};
  for (unsigned i = 0; i < copy.words; i++) {
    copy.value[i] = ((const word *)from)[i];
    ((word *)shared)[i] = ~0U;
  }
  note_started(copy);
}

ACC2GPU_UNCHECKED inline void end_copy_group() { own_copies().group++; }

template <int groups> void wait_for_copies() {
  using word = unsigned __attribute__((may_alias));
  for (started_copy copy; take_started(groups, copy);)
    for (unsigned i = 0; i < copy.words; i++) ((word *)copy.target)[i] = copy.value[i];
}

} // namespace acc
#endif
