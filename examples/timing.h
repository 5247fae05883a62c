// Times work on the GPU for the FFT examples.
#pragma once
#include <algorithm>
#include <vector>

// Runs `work` 21 times, and returns its median time on the GPU in milliseconds.
template <class Work> float median_ms(Work work) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(21);
  for (float &time : times) {
    cudaEventRecord(start);
    work();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&time, start, stop);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}
