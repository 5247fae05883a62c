#include "callbacks.h"

__device__ cufftComplex load_windowed(void *data, size_t index, void *, void *) {
  cufftComplex sample = static_cast<cufftComplex *>(data)[index];
  return {sample.x * window(index), sample.y * window(index)};
}

__device__ void store_scaled(void *data, size_t index, cufftComplex value, void *, void *) {
  static_cast<cufftComplex *>(data)[index] = {value.x / SIZE, value.y / SIZE};
}

__device__ cufftCallbackLoadC load_address = load_windowed;
__device__ cufftCallbackStoreC store_address = store_scaled;

cudaError_t get_callbacks(void **load, void **store) {
  if (cudaError_t error = cudaMemcpyFromSymbol(load, load_address, sizeof *load)) return error;
  return cudaMemcpyFromSymbol(store, store_address, sizeof *store);
}
