! stencil.c in Fortran, with the same two faults: the inner loop runs along the second index, and
! rank 1 has twice the rows. Usage: stencil [ROWS [STEPS]]
program stencil
  use mpi
  implicit none
  integer, parameter :: columns = 256
  real(8), allocatable :: grid(:, :), spare(:, :)
  real(8) :: heat
  integer :: rank, provided, status, rows, steps, step

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  rows = argument(1, 500) * merge(2, 1, rank == 1)
  steps = argument(2, 4)

  allocate(grid(columns, rows)) ! @grid
  allocate(spare(columns, rows))
  grid = 0
  grid(:, 1) = 1
  spare = grid

  do step = 1, steps
    call sweep(grid, spare, rows)
    call sweep(spare, grid, rows)
    call MPI_Allreduce(grid(columns / 2 + 1, 2), heat, 1, MPI_DOUBLE_PRECISION, MPI_SUM, &
                       MPI_COMM_WORLD, status)
  end do
  if (rank == 0) print '(a, f8.6)', 'heat ', heat
  call MPI_Finalize(status)

contains

  integer function argument(number, fallback)
    integer, intent(in) :: number, fallback
    character(32) :: text
    argument = fallback
    call get_command_argument(number, text)
    if (text /= '') read (text, *) argument
  end function

  subroutine sweep(old, next, rows)
    integer, value :: rows
    real(8), intent(in) :: old(columns, rows)
    real(8), intent(inout) :: next(columns, rows)
    integer :: i, j
    !$omp parallel do schedule(static) firstprivate(rows)
    do j = 2, columns - 1
      do i = 2, rows - 1 ! @inner
        next(j, i) = (old(j - 1, i) + old(j + 1, i) + old(j, i - 1) + old(j, i + 1)) / 4 ! @update
      end do
    end do
  end subroutine
end program
