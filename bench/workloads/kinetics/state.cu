__device__ double initial_temperature(int cell) { return 900 + cell % 1009 * 0.5; }
