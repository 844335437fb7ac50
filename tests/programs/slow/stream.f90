! Scales an automatic array. The fix is less data.
program stream
  implicit none
  character(16) :: argument
  integer :: n, steps

  call get_command_argument(1, argument)
  read (argument, *) n
  call get_command_argument(2, argument)
  read (argument, *) steps
#ifdef FIXED
  steps = steps * (n / 1000)
  n = 1000
#endif
  call decay(n, steps)
end program

subroutine decay(n, steps)
  implicit none
  integer, intent(in) :: n, steps
  real(8) :: energy(n)
  integer :: step, i

  energy = 1
  do step = 1, steps
    do i = 1, n ! @loop
      energy(i) = 0.5d0 * energy(i) + 1
    end do
    call random_number(energy(1))
  end do
  print *, energy(n / 2)
end subroutine
