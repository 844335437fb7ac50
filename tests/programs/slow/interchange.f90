! A relaxation that walks its grid along the wrong index.
program interchange
  implicit none
  real(8), allocatable :: source(:,:), pressure(:,:)
  character(16) :: argument
  integer :: n, steps, step

  call get_command_argument(1, argument)
  read (argument, *) n
  call get_command_argument(2, argument)
  read (argument, *) steps
  allocate (source(n, 2), pressure(n, n))
  source = 1
  pressure = 0
  do step = 1, steps
    call relax(pressure, source(:, 1), n)
  end do
  print *, pressure(n / 2, n / 3)

contains

  subroutine relax(grid, weights, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: grid(n, n)
    real(8), intent(in) :: weights(n)
    integer :: i, j
#ifdef FIXED
    do j = 2, n
      do i = 1, n
#else
    do i = 1, n ! @loop
      do j = 2, n
#endif
        grid(i, j) = max(0.5d0 * grid(i, j - 1), grid(i, j)) + weights(i)
      end do
    end do
  end subroutine
end program
