! An FFT built at run time, from a Fortran program that traps floating-point exceptions.
!
!   gfortran -ffpe-trap=invalid,zero,overflow $(pkg-config --variable=fortran_module cuweld) \
!     main.f90 $(pkg-config --libs cuweld) -L$CUDA_HOME/lib64 -lcudart -o app
!   ./app [ARCH]
program fortran_traps
  use, intrinsic :: iso_c_binding
  use cuweld
  implicit none

  interface
    integer(c_int) function cudaMalloc(address, bytes) bind(c, name='cudaMalloc')
      import
      type(c_ptr), intent(out) :: address
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function cudaMemcpy(to, from, bytes, kind) bind(c, name='cudaMemcpy')
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int), value :: kind
    end function
  end interface

  integer, parameter :: n = 60, dp = c_double, either_way = 4
  character(len=*), parameter :: source = '#include "cuweld_fft.cuh"' // new_line('a') // &
    'template <int elements> __global__ void transform(double2 *signal) {' // &
    '  extern __shared__ __align__(16) char shared[];' // &
    '  double2 data[fft_storage_size];' // &
    '  for (int i = 0; i < elements; i++) data[i] = signal[threadIdx.x + i * blockDim.x];' // &
    '  fft(data, shared);' // &
    '  for (int i = 0; i < elements; i++) signal[threadIdx.x + i * blockDim.x] = data[i];' // &
    '}'
  character(len=*), parameter :: kernel = 'transform<fft_elements_per_thread>'

  call main

contains

  subroutine main
    type(cuweld_link) :: link
    type(cuweld_fft_info) :: info
    character(len=16) :: arch
    character(len=:), allocatable :: lowered
    type(c_ptr) :: handle
    call get_command_argument(1, arch)
    link = cuweld_link_create(arch=arch)
    call check(link, cuweld_link_add_fft(link, cuweld_fft(size=n, direction=CUWELD_FFT_FORWARD, &
      precision=CUWELD_FFT_F64, ffts_per_block=1, name='fft'), info))
    call check(link, cuweld_link_add_source(link, 'transform.cu', source, ['-std=c++17']))
    call check(link, cuweld_link_add_name(link, kernel))
    call check(link, cuweld_link_finish(link))
    call check(link, cuweld_link_lowered_name(link, kernel, lowered))
    print '(3a, i0, a)', 'built ', lowered, ' for ', info%block(1), ' threads'
    call check(link, cuweld_link_kernel(link, kernel, handle))
    call run(link, info)
    call cuweld_link_free(link)
  end subroutine

  subroutine check(link, status)
    type(cuweld_link), intent(in) :: link
    integer, intent(in) :: status
    if (status == CUWELD_OK) return
    print '(a)', cuweld_link_log(link)
    stop 1
  end subroutine

  subroutine run(link, info)
    type(cuweld_link), intent(in) :: link
    type(cuweld_fft_info), intent(in) :: info
    real(dp), parameter :: pi = acos(-1.0_dp)
    complex(dp), target :: signal(0:n - 1)
    complex(dp) :: wanted(0:n - 1)
    type(c_ptr), target :: device
    real(dp) :: error
    integer :: j, k
    signal = [(cmplx(sin(0.7_dp * j * j), cos(1.3_dp * j), dp), j = 0, n - 1)]
    do k = 0, n - 1
      wanted(k) = sum([(signal(j) * exp(cmplx(0, -2 * pi * mod(j * k, n) / n, dp)), j = 0, n - 1)])
    end do
    if (cudaMalloc(device, c_sizeof(signal)) /= 0) stop 1
    if (cudaMemcpy(device, c_loc(signal), c_sizeof(signal), either_way) /= 0) stop 1
    call check(link, cuweld_link_launch(link, kernel, [1, 1, 1], info%block, info%shared_bytes, &
                                        c_null_ptr, [c_loc(device)]))
    if (cudaMemcpy(c_loc(signal), device, c_sizeof(signal), either_way) /= 0) stop 1
    error = norm2(abs(signal - wanted)) / norm2(abs(wanted))
    print '(a, es8.1, a)', 'FFT from Fortran: relative error', error, &
      trim(merge(', ok   ', ', WRONG', error < 1e-13_dp))
    if (.not. error < 1e-13_dp) stop 1
  end subroutine
end program
