# A __constant__ table that one library defines, and that kernels in another library and in the
# program read. It builds with static libraries, and with -DBUILD_SHARED_LIBS=ON.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/cuweld/is -DCMAKE_CUDA_ARCHITECTURES=90
#   cmake --build build && build/polynomial
cmake_minimum_required(VERSION 3.19)
project(polynomial LANGUAGES CUDA)
find_package(cuweld REQUIRED)

set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_library(coefficients coefficients.cu)
add_library(slope slope.cu)
target_link_libraries(slope PUBLIC coefficients)

add_executable(polynomial main.cu)
target_link_libraries(polynomial PRIVATE slope)
cuweld_enable(polynomial)
