! One thread fills the field that two threads then work on.
program first_touch
  implicit none
  real(8), allocatable :: field(:)
  character(16) :: argument
  integer :: n, steps, step, i

  call get_command_argument(1, argument)
  read (argument, *) n
  call get_command_argument(2, argument)
  read (argument, *) steps
  allocate (field(n))
#ifdef FIXED
  !$omp parallel do num_threads(2)
#endif
  do i = 1, n
    field(i) = i
  end do
  do step = 1, steps
    !$omp parallel do num_threads(2)
    do i = 1, n ! @loop
      field(i) = 0.5d0 * field(i) + 1
    end do
  end do
  print *, field(n / 2)
end program
