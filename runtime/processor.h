// All that the registration code needs to know of the processor, for x86-64 and for aarch64.
#pragma once
#include <stdint.h>

// The floating-point environment, as saved by hold_exceptions, which also masks every trap.
// restore_exceptions puts it back. Calls of the CUDA runtime are made between the two, since
// NVIDIA's code raises floating-point exceptions and the program may trap them. <fenv.h> is not
// used because it would make every link need libm.
//
// Each processor also defines JUMP_TO, the assembly of a function that only jumps to another.
typedef struct FloatState FloatState;

#if defined(__x86_64__)
#define JUMP_TO(function) "endbr64\njmp " function "\n"

struct FloatState {
  uint32_t x87[7], sse;
};

static inline FloatState hold_exceptions(void) {
  FloatState state;
  // Besides saving the x87's environment, fnstenv masks its traps.
  __asm__ volatile("fnstenv %0; stmxcsr %1" : "=m"(state.x87), "=m"(state.sse));
  uint32_t masked = state.sse | 0x1f80;
  __asm__ volatile("ldmxcsr %0" : : "m"(masked) : "memory");
  return state;
}

static inline void restore_exceptions(const FloatState *state) {
  __asm__ volatile("fnclex; fldenv %0; ldmxcsr %1" : : "m"(state->x87), "m"(state->sse) : "memory");
}
#else
#define JUMP_TO(function) "hint 34\nb " function "\n" // bti c

struct FloatState {
  uint64_t control, status;
};

static inline FloatState hold_exceptions(void) {
  FloatState state;
  __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(state.control), "=r"(state.status));
  __asm__ volatile("msr fpcr, %0" : : "r"(state.control & ~(uint64_t)0x9f00) : "memory");
  return state;
}

static inline void restore_exceptions(const FloatState *state) {
  __asm__ volatile("msr fpsr, %0; msr fpcr, %1"
                   :
                   : "r"(state->status), "r"(state->control)
                   : "memory");
}
#endif
