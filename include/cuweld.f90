! libcuweld for Fortran: the calls of cuweld.h, with Fortran's strings. Compile this file with the
! program, since a compiled module suits one compiler only. Trailing blanks in names do not count.
module cuweld
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: cuweld_version, cuweld_link_create, cuweld_link_free, cuweld_link_log
  public :: cuweld_link_add_source, cuweld_link_add_source_file, cuweld_link_add_header
  public :: cuweld_link_add_name, cuweld_link_add_file, cuweld_link_add_data, cuweld_link_require
  public :: cuweld_link_add_option, cuweld_link_add_fft, cuweld_link_ltoir, cuweld_link_finish
  public :: cuweld_link_was_cached, cuweld_link_cubin, cuweld_link_lowered_name
  public :: cuweld_link_kernel, cuweld_link_variable, cuweld_link_launch

  integer, parameter, public :: CUWELD_OK = 0, CUWELD_ERROR_USAGE = 1, CUWELD_ERROR_MEMORY = 2, &
    CUWELD_ERROR_INPUT = 3, CUWELD_ERROR_LIBRARY = 4, CUWELD_ERROR_COMPILE = 5, &
    CUWELD_ERROR_LINK = 6, CUWELD_ERROR_UNSUPPORTED = 7, CUWELD_ERROR_NOT_FOUND = 8, &
    CUWELD_ERROR_GPU = 9
  integer, parameter, public :: CUWELD_FFT_FORWARD = 1, CUWELD_FFT_INVERSE = 2, &
    CUWELD_FFT_C2C = 0, CUWELD_FFT_R2C = 1, CUWELD_FFT_C2R = 2, &
    CUWELD_FFT_F32 = 0, CUWELD_FFT_F64 = 1, CUWELD_FFT_F16 = 2, &
    CUWELD_FFT_BLOCK = 0, CUWELD_FFT_THREAD = 1, CUWELD_FFT_NORMAL = 0, CUWELD_FFT_FOLDED = 1

  type, public :: cuweld_link
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, public :: cuweld_fft
    integer :: size = 0, direction = 0, type = 0, precision = 0, execution = 0, real_mode = 0
    integer :: elements_per_thread = 0, ffts_per_block = 0
    character(len=32) :: arch = ''
    character(len=256) :: name = ''
  end type

  type, bind(c), public :: cuweld_code
    type(c_ptr) :: data
    integer(c_size_t) :: size
  end type

  type, public :: cuweld_fft_info
    character(len=:), allocatable :: function, header, database
    type(cuweld_code), allocatable :: code(:)
    integer(c_size_t) :: shared_bytes = 0, shared_bytes_per_fft = 0
    integer :: block(3) = 0, elements_per_thread = 0, storage_size = 0
    integer :: spectrum_size = 0, spectrum_per_thread = 0
  end type

  type, bind(c) :: c_options
    integer(c_size_t) :: struct_size
    type(c_ptr) :: arch, cuda_home, cache_dir
    integer(c_size_t) :: no_cache
  end type

  type, bind(c) :: c_fft
    integer(c_size_t) :: struct_size
    integer(c_int) :: values(8)
    type(c_ptr) :: arch, name
  end type

  type, bind(c) :: c_fft_info
    type(c_ptr) :: function, header, database, code
    integer(c_size_t) :: code_count, shared_bytes, shared_bytes_per_fft
    integer(c_int) :: block(3), elements_per_thread, storage_size
    integer(c_int) :: spectrum_size, spectrum_per_thread
  end type

  type, bind(c) :: c_launch
    integer(c_size_t) :: struct_size
    integer(c_int) :: grid(3), block(3), cluster(3), cooperative
    integer(c_size_t) :: shared_bytes
    type(c_ptr) :: stream, arguments
  end type

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_version() bind(c, name='cuweld_version')
      import
    end function
    type(c_ptr) function c_create(options) bind(c, name='cuweld_link_create')
      import
      type(c_options), intent(in) :: options
    end function
    subroutine c_free(link) bind(c, name='cuweld_link_free')
      import
      type(c_ptr), value :: link
    end subroutine
    type(c_ptr) function c_log(link) bind(c, name='cuweld_link_log')
      import
      type(c_ptr), value :: link
    end function
    integer(c_int) function c_add_source(link, name, text, options) &
        bind(c, name='cuweld_link_add_source')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*), text(*)
      type(c_ptr), intent(in) :: options(*)
    end function
    integer(c_int) function c_add_source_file(link, path, options) &
        bind(c, name='cuweld_link_add_source_file')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(in) :: options(*)
    end function
    integer(c_int) function c_add_header(link, name, text) bind(c, name='cuweld_link_add_header')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*), text(*)
    end function
    integer(c_int) function c_add_name(link, name) bind(c, name='cuweld_link_add_name')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_add_file(link, path) bind(c, name='cuweld_link_add_file')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_add_data(link, name, data, size) bind(c, name='cuweld_link_add_data')
      import
      type(c_ptr), value :: link, data
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end function
    integer(c_int) function c_require(link, name) bind(c, name='cuweld_link_require')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_add_option(link, option) bind(c, name='cuweld_link_add_option')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: option(*)
    end function
    integer(c_int) function c_add_fft(link, fft, info) bind(c, name='cuweld_link_add_fft')
      import
      type(c_ptr), value :: link
      type(c_fft), intent(in) :: fft
      type(c_ptr), intent(out) :: info
    end function
    integer(c_int) function c_ltoir(link, source, data, size) bind(c, name='cuweld_link_ltoir')
      import
      type(c_ptr), value :: link, source
      type(c_ptr), intent(out) :: data
      integer(c_size_t), intent(out) :: size
    end function
    integer(c_int) function c_finish(link) bind(c, name='cuweld_link_finish')
      import
      type(c_ptr), value :: link
    end function
    integer(c_int) function c_was_cached(link) bind(c, name='cuweld_link_was_cached')
      import
      type(c_ptr), value :: link
    end function
    integer(c_int) function c_cubin(link, data, size) bind(c, name='cuweld_link_cubin')
      import
      type(c_ptr), value :: link
      type(c_ptr), intent(out) :: data
      integer(c_size_t), intent(out) :: size
    end function
    integer(c_int) function c_lowered_name(link, name, lowered) &
        bind(c, name='cuweld_link_lowered_name')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: lowered
    end function
    integer(c_int) function c_kernel(link, name, kernel) bind(c, name='cuweld_link_kernel')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: kernel
    end function
    integer(c_int) function c_variable(link, name, address, size) &
        bind(c, name='cuweld_link_variable')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: address
      integer(c_size_t), intent(out) :: size
    end function
    integer(c_int) function c_launch_with(link, name, launch) bind(c, name='cuweld_link_launch_with')
      import
      type(c_ptr), value :: link
      character(kind=c_char), intent(in) :: name(*)
      type(c_launch), intent(in) :: launch
    end function
  end interface

contains

  pure function to_c(text)
    character(len=*), intent(in) :: text
    character(kind=c_char, len=:), allocatable :: to_c
    to_c = trim(text) // c_null_char
  end function

  subroutine from_c(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(len=:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: chars(:)
    text = ''
    if (.not. c_associated(pointer)) return
    call c_f_pointer(pointer, chars, [c_strlen(pointer)])
    text = repeat(' ', size(chars))
    if (size(chars) > 0) text = transfer(chars, text)
  end subroutine

  ! The address of a C copy of `text` in `store`, or NULL if it is absent.
  type(c_ptr) function stored(text, store)
    character(len=*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(out) :: store(:)
    stored = c_null_ptr
    if (.not. present(text)) return
    store = transfer(trim(text) // c_null_char, c_null_char, len_trim(text) + 1)
    stored = c_loc(store)
  end function

  ! A list that ends in NULL, of C copies of `options` in `store`.
  subroutine store_list(options, store, list)
    character(len=*), intent(in), optional :: options(:)
    character(kind=c_char), allocatable, target, intent(out) :: store(:, :)
    type(c_ptr), allocatable, intent(out) :: list(:)
    integer :: i, length
    list = [c_null_ptr]
    if (.not. present(options)) return
    allocate (store(len(options) + 1, size(options)))
    do i = size(options), 1, -1
      length = len_trim(options(i)) + 1
      store(:length, i) = transfer(trim(options(i)) // c_null_char, c_null_char, length)
      if (length > 1) list = [c_loc(store(1, i)), list]
    end do
  end subroutine

  function cuweld_version() result(version)
    character(len=:), allocatable :: version
    call from_c(c_version(), version)
  end function

  type(cuweld_link) function cuweld_link_create(arch, cuda_home, cache_dir, no_cache) result(link)
    character(len=*), intent(in), optional :: arch, cuda_home, cache_dir
    logical, intent(in), optional :: no_cache
    character(kind=c_char), allocatable, target :: arch_store(:), home_store(:), cache_store(:)
    type(c_options) :: options
    options%struct_size = c_sizeof(options)
    options%arch = stored(arch, arch_store)
    options%cuda_home = stored(cuda_home, home_store)
    options%cache_dir = stored(cache_dir, cache_store)
    options%no_cache = 0
    if (present(no_cache)) options%no_cache = merge(1, 0, no_cache)
    link%handle = c_create(options)
  end function

  subroutine cuweld_link_free(link)
    type(cuweld_link), intent(inout) :: link
    call c_free(link%handle)
    link%handle = c_null_ptr
  end subroutine

  function cuweld_link_log(link) result(text)
    type(cuweld_link), intent(in) :: link
    character(len=:), allocatable :: text
    call from_c(c_log(link%handle), text)
  end function

  integer function cuweld_link_add_source(link, name, text, options) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name, text
    character(len=*), intent(in), optional :: options(:)
    character(kind=c_char), allocatable, target :: store(:, :)
    type(c_ptr), allocatable :: list(:)
    call store_list(options, store, list)
    status = c_add_source(link%handle, to_c(name), to_c(text), list)
  end function

  integer function cuweld_link_add_source_file(link, path, options) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: path
    character(len=*), intent(in), optional :: options(:)
    character(kind=c_char), allocatable, target :: store(:, :)
    type(c_ptr), allocatable :: list(:)
    call store_list(options, store, list)
    status = c_add_source_file(link%handle, to_c(path), list)
  end function

  integer function cuweld_link_add_header(link, name, text) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name, text
    status = c_add_header(link%handle, to_c(name), to_c(text))
  end function

  integer function cuweld_link_add_name(link, expression) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: expression
    status = c_add_name(link%handle, to_c(expression))
  end function

  integer function cuweld_link_add_file(link, path) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: path
    status = c_add_file(link%handle, to_c(path))
  end function

  integer function cuweld_link_require(link, name) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name
    status = c_require(link%handle, to_c(name))
  end function

  integer function cuweld_link_add_option(link, option) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: option
    status = c_add_option(link%handle, to_c(option))
  end function

  integer function cuweld_link_add_data(link, name, data, size) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name
    type(c_ptr), intent(in) :: data
    integer(c_size_t), intent(in) :: size
    status = c_add_data(link%handle, to_c(name), data, size)
  end function

  integer function cuweld_link_add_fft(link, fft, info) result(status)
    type(cuweld_link), intent(in) :: link
    type(cuweld_fft), intent(in) :: fft
    type(cuweld_fft_info), intent(out), optional :: info
    character(kind=c_char), allocatable, target :: arch(:), name(:)
    type(c_fft) :: described
    type(c_ptr) :: answer
    described%struct_size = c_sizeof(described)
    described%values = [fft%size, fft%direction, fft%type, fft%precision, fft%execution, &
                        fft%real_mode, fft%elements_per_thread, fft%ffts_per_block]
    described%arch = stored(fft%arch, arch)
    described%name = stored(fft%name, name)
    status = c_add_fft(link%handle, described, answer)
    if (status == CUWELD_OK .and. present(info)) call copy_info(answer, info)
  end function

  subroutine copy_info(answer, info)
    type(c_ptr), intent(in) :: answer
    type(cuweld_fft_info), intent(inout) :: info
    type(c_fft_info), pointer :: given
    type(cuweld_code), pointer :: code(:)
    call c_f_pointer(answer, given)
    call c_f_pointer(given%code, code, [given%code_count])
    call from_c(given%function, info%function)
    call from_c(given%header, info%header)
    call from_c(given%database, info%database)
    info%code = code
    info%shared_bytes = given%shared_bytes
    info%shared_bytes_per_fft = given%shared_bytes_per_fft
    info%block = given%block
    info%elements_per_thread = given%elements_per_thread
    info%storage_size = given%storage_size
    info%spectrum_size = given%spectrum_size
    info%spectrum_per_thread = given%spectrum_per_thread
  end subroutine

  integer function cuweld_link_ltoir(link, source, data, size) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in), optional :: source
    type(c_ptr), intent(out) :: data
    integer(c_size_t), intent(out) :: size
    character(kind=c_char), allocatable, target :: store(:)
    status = c_ltoir(link%handle, stored(source, store), data, size)
  end function

  integer function cuweld_link_finish(link) result(status)
    type(cuweld_link), intent(in) :: link
    status = c_finish(link%handle)
  end function

  logical function cuweld_link_was_cached(link)
    type(cuweld_link), intent(in) :: link
    cuweld_link_was_cached = c_was_cached(link%handle) /= 0
  end function

  integer function cuweld_link_cubin(link, data, size) result(status)
    type(cuweld_link), intent(in) :: link
    type(c_ptr), intent(out) :: data
    integer(c_size_t), intent(out) :: size
    status = c_cubin(link%handle, data, size)
  end function

  integer function cuweld_link_lowered_name(link, name, lowered) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name
    character(len=:), allocatable, intent(out) :: lowered
    type(c_ptr) :: pointer
    status = c_lowered_name(link%handle, to_c(name), pointer)
    if (status /= CUWELD_OK) pointer = c_null_ptr
    call from_c(pointer, lowered)
  end function

  integer function cuweld_link_kernel(link, name, kernel) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name
    type(c_ptr), intent(out) :: kernel
    status = c_kernel(link%handle, to_c(name), kernel)
  end function

  integer function cuweld_link_variable(link, name, address, size) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name
    type(c_ptr), intent(out) :: address
    integer(c_size_t), intent(out) :: size
    status = c_variable(link%handle, to_c(name), address, size)
  end function

  integer function cuweld_link_launch(link, name, grid, block, shared_bytes, stream, arguments, &
                                      cluster, cooperative) result(status)
    type(cuweld_link), intent(in) :: link
    character(len=*), intent(in) :: name
    integer, intent(in) :: grid(3), block(3)
    integer(c_size_t), intent(in) :: shared_bytes
    type(c_ptr), intent(in) :: stream, arguments(:)
    integer, intent(in), optional :: cluster(3)
    logical, intent(in), optional :: cooperative
    type(c_ptr), target :: addresses(size(arguments) + 1)
    type(c_launch) :: launch
    addresses = [arguments, c_null_ptr]
    launch = c_launch(0, grid, block, 0, 0, shared_bytes, stream, c_loc(addresses))
    launch%struct_size = c_sizeof(launch)
    if (present(cluster)) launch%cluster = cluster
    if (present(cooperative)) launch%cooperative = merge(1, 0, cooperative)
    status = c_launch_with(link%handle, to_c(name), launch)
  end function
end module
