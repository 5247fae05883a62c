#include "site.cuh"

// Each thread turns the first sites by an angle of its own, and sums their energies against all the others.
__global__ void score(float *__restrict__ out, const Site *__restrict__ sites, int probes, int count,
                      const Kind *__restrict__ kinds) {
  extern __shared__ Kind table[];
  if (threadIdx.x < KINDS) table[threadIdx.x] = kinds[threadIdx.x];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sine = sinf(i * 1e-4f), cosine = cosf(i * 1e-4f), energy = 0;
  for (int p = 0; p < probes; p++) {
    Site probe = sites[p];
    Kind mine = table[probe.kind];
    float x = cosine * probe.x - sine * probe.y, y = sine * probe.x + cosine * probe.y, z = probe.z + 0.3f;
    for (int s = probes; s < count; s++) {
      Site site = sites[s];
      Kind other = table[site.kind];
      float gap = sqrtf((x - site.x) * (x - site.x) + (y - site.y) * (y - site.y) + (z - site.z) * (z - site.z));
      float overlap = fmaxf(0, 1 - gap * (1 / (mine.size + other.size)));
      float range = mine.family == other.family ? 9 : mine.depth < other.depth ? 6 : 4;
      energy += overlap * (mine.depth + other.depth) + mine.charge * other.charge * fmaxf(0, 1 - gap * (1 / range));
    }
  }
  out[i] = energy;
}
