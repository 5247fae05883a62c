// A kernel that calls only the maths library, with roots and divisions in its hot loop. It reads packed structs from
// global memory and from dynamic shared memory.
#include "../harness.cuh"
#include "site.cuh"

template <class T> const T *uploaded(const std::vector<T> &items) {
  T *copy;
  check(cudaMalloc(&copy, items.size() * sizeof(T)), "cudaMalloc");
  check(cudaMemcpy(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice), "copy");
  return copy;
}

int main() {
  const int count = 1 << 17, probes = 8, total = 400;
  std::vector<Site> sites;
  std::vector<Kind> kinds;
  for (int i = 0; i < total; i++) sites.push_back({i * 7 % 13 - 6.f, i * 5 % 11 - 5.f, i % 17 - 8.f, i * 3 % KINDS});
  for (int i = 0; i < KINDS; i++) kinds.push_back({i % 3, 1 + i % 5 * 0.2f, 1 + i % 7 * 0.5f, i % 4 * 0.25f});
  const Site *all = uploaded(sites);
  const Kind *table = uploaded(kinds);
  return measure(count, [=](float *out) {
    score<<<count / 256, 256, KINDS * sizeof(Kind)>>>(out, all, probes, total, table);
  });
}
