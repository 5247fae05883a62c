cmake_minimum_required(VERSION 3.19)
project(fft_real_convolution CXX CUDA)
find_package(cuweld REQUIRED)

add_executable(app main.cu)
cuweld_add_fft_database(app ffts.csv)
