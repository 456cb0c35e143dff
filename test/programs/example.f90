! A Fortran program with a subroutine, a complex function, and a bad argument for the default xerbla.
program example
  implicit none
  double precision :: a(2, 2) = reshape([1, 2, 3, 4], [2, 2]), c(2, 2)
  complex :: z(2) = [(1, 2), (3, 4)]
  complex, external :: cdotc
  call dgemm('No transpose', 'n', 2, 2, 2, 1d0, a, 2, a, 2, 0d0, c, 2)
  call dgemm('X', 'n', 2, 2, 2, 1d0, a, 2, a, 2, 0d0, c, 2)
  print '(5i3)', nint(c), nint(real(cdotc(2, z, 1, z, 1)))
end program
