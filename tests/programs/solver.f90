! Each tagged store runs a known number of times.
module solver
  integer, volatile :: sink
  integer, volatile :: ten = 10
  integer, volatile :: shared
  common /state/ shared
contains
  subroutine sweep()
    integer :: i, j
    do i = 1, ten ! @outer_loop
      shared = i ! @outer_store
      do j = 1, ten ! @inner_loop
        sink = j ! @inner_store
      end do
    end do
  end subroutine
end module

program main
  use solver
  call sweep()
end program
