/* What kernels compiled for the emulator call in its runtime. Valid as C and as C++. */
#ifndef ACC2GPU_PLATFORM_EMU_CALLS_H
#define ACC2GPU_PLATFORM_EMU_CALLS_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct acc2gpu_emu_index {
  unsigned x, y, z;
} acc2gpu_emu_index;

/* A launch. The runtime copies the closure, and each thread calls `run` on that copy. */
typedef struct acc2gpu_emu_kernel {
  void (*run)(const void *closure);
  const void *closure;
  unsigned long closure_bytes;
  acc2gpu_emu_index grid, block;
  unsigned shared_bytes;
} acc2gpu_emu_kernel;

int acc2gpu_emu_launch(void *stream, const acc2gpu_emu_kernel *kernel);
void acc2gpu_emu_move(const void *move);
int acc2gpu_emu_resident_blocks(int threads, unsigned shared_bytes);
int acc2gpu_emu_bind(void *symbol, void *device);

/* Declares [low, high) to hold variables of a kernel file, which every device may use. */
void acc2gpu_emu_add_variables(const char *low, const char *high);

/* The rest is for running threads. */

void acc2gpu_emu_sync_block(int line);
void acc2gpu_emu_sync_lanes(int width);
unsigned acc2gpu_emu_shuffle(unsigned value, int source_lane, int width);
char *acc2gpu_emu_dynamic_shared(void);
int acc2gpu_emu_is_local(const void *address);
int acc2gpu_emu_is_shared(const void *address);
void acc2gpu_emu_check_atomic(const volatile void *address, unsigned long bytes);
__attribute__((noreturn)) void acc2gpu_emu_trap(const char *reason);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
