! Calls the library of ../constant-table, and checks what its kernel computed.
program main
  use, intrinsic :: iso_c_binding, only: c_float, c_int
  implicit none
  integer, parameter :: materials = 8

  interface
    integer(c_int) function physics_set_densities(densities) bind(c)
      import :: c_float, c_int
      real(c_float), intent(in) :: densities(*)
    end function
    integer(c_int) function physics_masses(volume, masses) bind(c)
      import :: c_float, c_int
      real(c_float), value :: volume
      real(c_float), intent(out) :: masses(*)
    end function
  end interface

  real(c_float) :: densities(materials), masses(materials)
  integer :: m

  densities = [(0.25 * m, m = 1, materials)]
  if (physics_set_densities(densities) /= 0) error stop 'cannot fill the table'
  if (physics_masses(3.0, masses) /= 0) error stop 'cannot run the kernel'
  if (maxval(abs(masses - 3 * densities)) > 0) error stop 'the kernel saw other densities'
  print '(a)', 'ok: the kernel saw the table'
end program
