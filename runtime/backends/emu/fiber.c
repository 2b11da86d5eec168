/* swapcontext makes a system call for the signal mask, which costs ten times the switch itself. On
 * the two common processors we therefore swap the callee-saved registers ourselves. */
#include "backends/emu/fiber.h"

#include "core/support/failure.h"
#include <sys/mman.h>

enum { GUARD_BYTES = 64 * 1024 };

/* Present when the program is linked with AddressSanitizer, which must know the stack in use. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack,
                                                          size_t bytes);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_stack,
                                                           size_t *old_bytes);

static Fiber *leaving, *entering;

/* This is also how the bounds of the host thread's stack become known. */
static void finish_switch(void *fake_stack) {
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->stack_bytes);
}

static void begin_fiber(void) {
  finish_switch(NULL);
  entering->body();
}

#ifdef EMU_UCONTEXT

static void prepare_stack(Fiber *fiber, char *top) {
  getcontext(&fiber->context);
  fiber->context.uc_stack.ss_sp = (void *)fiber->stack;
  fiber->context.uc_stack.ss_size = top - (const char *)fiber->stack;
  makecontext(&fiber->context, begin_fiber, 0);
}

static void swap_stacks(Fiber *from, Fiber *to) { swapcontext(&from->context, &to->context); }

#else

/* emu_swap_registers pushes SAVED_WORDS words, stores the stack pointer, loads another and pops.
 * On a new stack it returns into emu_first_frame, which calls the function in a saved register
 * and ends backtraces. */
__attribute__((visibility("hidden"))) void emu_swap_registers(void **save, void *load);
__attribute__((visibility("hidden"))) void emu_first_frame(void);

#ifdef __x86_64__
enum { SAVED_WORDS = 7, FUNCTION_WORD = 0, RETURN_WORD = 6 };
#define SWAP_REGISTERS                                                                             \
  ".irp saved, rbp, r15, r14, r13, r12, rbx\n"                                                     \
  "push %\\saved\n"                                                                                \
  ".endr\n"                                                                                        \
  "mov %rsp, (%rdi)\n"                                                                             \
  "mov %rsi, %rsp\n"                                                                               \
  ".irp saved, rbx, r12, r13, r14, r15, rbp\n"                                                     \
  "pop %\\saved\n"                                                                                 \
  ".endr\n"                                                                                        \
  "ret\n"
#define FIRST_FRAME ".cfi_undefined rip\ncall *%rbx\n"
#else
enum { SAVED_WORDS = 20, FUNCTION_WORD = 0, RETURN_WORD = 11 };
#define EACH_PAIR(move)                                                                            \
  move " x19, x20, [sp]\n" move " x21, x22, [sp, 16]\n" move " x23, x24, [sp, 32]\n" move          \
       " x25, x26, [sp, 48]\n" move " x27, x28, [sp, 64]\n" move " x29, x30, [sp, 80]\n" move      \
       " d8, d9, [sp, 96]\n" move " d10, d11, [sp, 112]\n" move " d12, d13, [sp, 128]\n" move      \
       " d14, d15, [sp, 144]\n"
#define SAVE_REGISTERS "sub sp, sp, 160\n" EACH_PAIR("stp") "mov x2, sp\nstr x2, [x0]\n"
#define SWAP_REGISTERS SAVE_REGISTERS "mov sp, x1\n" EACH_PAIR("ldp") "add sp, sp, 160\nret\n"
#define FIRST_FRAME ".cfi_undefined x30\nblr x19\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl emu_swap_registers, emu_first_frame\n"
        "emu_swap_registers:\n" SWAP_REGISTERS "emu_first_frame:\n"
        ".cfi_startproc\n" FIRST_FRAME ".cfi_endproc\n"
        ".popsection");

static void prepare_stack(Fiber *fiber, char *top) {
  void (**saved)(void) = (void (**)(void))top - SAVED_WORDS;
  saved[FUNCTION_WORD] = begin_fiber;
  saved[RETURN_WORD] = emu_first_frame;
  fiber->stack_pointer = saved;
}

static void swap_stacks(Fiber *from, Fiber *to) {
  emu_swap_registers(&from->stack_pointer, to->stack_pointer);
}

#endif

void emu_create_fiber(Fiber *fiber, void (*body)(void)) {
  char *guard = mmap(NULL, GUARD_BYTES + EMU_STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (guard == MAP_FAILED || mprotect(guard, GUARD_BYTES, PROT_NONE))
    fail("out of host memory for the stacks of emulated threads");
  *fiber = (Fiber){.stack = guard + GUARD_BYTES, .stack_bytes = EMU_STACK_BYTES, .body = body};
  /* Stacks whose tops were aligned alike would all compete for the same few cache lines. */
  static size_t stagger;
  stagger = (stagger + 5 * 64) % GUARD_BYTES;
  prepare_stack(fiber, guard + GUARD_BYTES + EMU_STACK_BYTES - stagger);
}

void emu_switch_fiber(Fiber *from, Fiber *to) {
  void *fake_stack = NULL;
  leaving = from;
  entering = to;
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_bytes);
  swap_stacks(from, to);
  finish_switch(fake_stack);
}
