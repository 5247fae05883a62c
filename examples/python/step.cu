#include "collatz.h"

__device__ unsigned long long next_number(unsigned long long number) {
  return number % 2 ? 3 * number + 1 : number / 2;
}
