! Two updates, of which the second fetches again what the first one has had.
program fuse
  implicit none
  real(8), allocatable :: velocity(:), position(:), force(:)
  character(16) :: argument
  integer :: n, steps, step, i

  call get_command_argument(1, argument)
  read (argument, *) n
  call get_command_argument(2, argument)
  read (argument, *) steps
  allocate (velocity(n), position(n), force(n))
  velocity = 0
  position = 1
  force = 1
  do step = 1, steps
    !$omp simd
    do i = 1, n ! @loop
      velocity(i) = velocity(i) + 0.1d0 * (force(i) - position(i))
#ifndef FIXED
    end do
    !$omp simd
    do i = 1, n
#endif
      position(i) = position(i) + 0.1d0 * velocity(i) + 0.005d0 * force(i)
    end do
  end do
  print *, position(n / 2)
end program
