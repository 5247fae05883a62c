cmake_minimum_required(VERSION 3.19)
project(device_libraries C CXX CUDA)
find_package(cuweld REQUIRED)

# Give -DMATHDX=FOLDER, the nvidia/cu13 folder of pip's nvidia-libmathdx-cu13. libmathdx must compile
# with this toolkit's NVRTC, and not with a newer one that lies beside it.
find_library(MATHDX_LIBRARY libmathdx.so.0 HINTS "${MATHDX}/lib" REQUIRED)
find_library(NVRTC_LIBRARY libnvrtc.so.13 HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
add_executable(generate generate.c)
target_include_directories(generate PRIVATE "${MATHDX}/include")
target_link_libraries(generate PRIVATE -Wl,--no-as-needed "${NVRTC_LIBRARY}" "${MATHDX_LIBRARY}")

string(REGEX MATCH "[0-9]+" oldest "${CMAKE_CUDA_ARCHITECTURES}")
set(code gemm.ltoir cholesky.ltoir cusolverdx.fatbin)
list(TRANSFORM code PREPEND "${CMAKE_CURRENT_BINARY_DIR}/")
add_custom_command(OUTPUT ${code} COMMAND generate ${oldest} DEPENDS generate)

add_executable(app main.cu)
cuweld_add_device_code(app ${code})
