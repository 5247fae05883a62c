// Enough of CUDA to run a generated kernel on the host. The threads of a block are coroutines.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __noinline__
#define TABLE
#define DYNAMIC_SHARED(name, alignment) unsigned *name = host::dynamic_shared
#define DYNAMIC_BYTES(name) char *name = (char *)host::dynamic_shared
#define WAIT_A_LITTLE() host::yield()

struct Index {
  unsigned x;
};
inline Index threadIdx, blockIdx, blockDim, gridDim;

namespace host {
enum { MOST_THREADS = 256, WARP = 32 };
inline ucontext_t scheduler, threads[MOST_THREADS];
inline unsigned dynamic_shared[4 * MOST_THREADS];

inline void yield() { swapcontext(&threads[threadIdx.x], &scheduler); }

// A block or a warp.
struct Group {
  unsigned arrived, generation, values[MOST_THREADS];

  void meet(unsigned size) {
    unsigned mine = generation;
    if (++arrived == size) arrived = 0, generation++;
    while (generation == mine) yield();
  }

  // Every thread offers a value, and gets what `use` makes of them all.
  template <class Use> unsigned exchange(unsigned size, unsigned lane, unsigned value, Use use) {
    values[lane] = value;
    meet(size);
    unsigned result = use(values, size);
    meet(size);
    return result;
  }
};
inline Group block, warps[MOST_THREADS / WARP];

template <class Use> unsigned in_warp(unsigned value, Use use) {
  unsigned size = blockDim.x < WARP ? blockDim.x : unsigned(WARP);
  return warps[threadIdx.x / WARP].exchange(size, threadIdx.x % WARP, value, use);
}

template <class Change> unsigned atomic(unsigned *place, Change change) {
  unsigned old = *place;
  *place = change(old);
  return old;
}

inline void launch(unsigned blocks, unsigned count, void (*kernel)()) {
  static char stacks[MOST_THREADS][1 << 16];
  static bool is_done[MOST_THREADS];
  static void (*body)();
  body = kernel;
  gridDim.x = blocks, blockDim.x = count;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    for (unsigned i = 0; i < count; i++) {
      getcontext(&threads[i]);
      threads[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
      threads[i].uc_link = &scheduler;
      makecontext(
          &threads[i], [] { body(), is_done[threadIdx.x] = true; }, 0);
      is_done[i] = false;
    }
    for (bool runs = true; runs;)
      for (runs = false, threadIdx.x = 0; threadIdx.x < count; threadIdx.x++)
        if (!is_done[threadIdx.x]) runs = true, swapcontext(&scheduler, &threads[threadIdx.x]);
  }
}

// Writes a launch's results to standard output, and clears them for the next launch.
template <unsigned COUNT> void drain(unsigned (&words)[COUNT]) {
  if (write(STDOUT_FILENO, words, sizeof words) != sizeof words) _exit(1);
  for (unsigned &word : words) word = 0;
}
} // namespace host

inline void __syncthreads() { host::block.meet(blockDim.x); }
inline void __threadfence_block() {}
inline unsigned __syncthreads_count(bool vote) {
  return host::block.exchange(blockDim.x, threadIdx.x, vote, [](unsigned *all, unsigned size) {
    unsigned sum = 0;
    while (size--) sum += all[size];
    return sum;
  });
}
inline unsigned __shfl_xor_sync(unsigned, unsigned value, unsigned by) {
  return host::in_warp(value, [=](unsigned *all, unsigned) { return all[threadIdx.x % 32 ^ by]; });
}
inline unsigned __shfl_sync(unsigned, unsigned value, unsigned lane) {
  return host::in_warp(value, [=](unsigned *all, unsigned) { return all[lane]; });
}
inline unsigned __ballot_sync(unsigned, bool vote) {
  return host::in_warp(vote, [](unsigned *all, unsigned size) {
    unsigned bits = 0;
    while (size--) bits |= all[size] << size;
    return bits;
  });
}
inline void __syncwarp() { __ballot_sync(0, false); }

inline unsigned atomicAdd(unsigned *place, unsigned value) {
  return host::atomic(place, [=](unsigned old) { return old + value; });
}
inline unsigned atomicXor(unsigned *place, unsigned value) {
  return host::atomic(place, [=](unsigned old) { return old ^ value; });
}
inline unsigned atomicMax(unsigned *place, unsigned value) {
  return host::atomic(place, [=](unsigned old) { return old > value ? old : value; });
}
inline unsigned atomicExch(unsigned *place, unsigned value) {
  return host::atomic(place, [=](unsigned) { return value; });
}

inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }
inline float __fsqrt_rn(float a) { return __builtin_sqrtf(a); }
inline double __dsqrt_rn(double a) { return __builtin_sqrt(a); }
inline unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
inline long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
