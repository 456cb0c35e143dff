# An ordinary R program, which checks its own results by sums that make no BLAS call.
set.seed(1)
n <- 200
a <- matrix(rnorm(n * n), n)
b <- matrix(rnorm(n * n), n)
by_sums <- function(x, y) t(apply(x, 1, function(row) colSums(row * y)))
agree <- function(x, y) stopifnot(max(abs(x - y)) < 1e-10)

agree(a %*% b, by_sums(a, b))
gram <- crossprod(a) + diag(n, n)
agree(gram, by_sums(t(a), a) + diag(n, n))
agree(by_sums(gram, solve(gram, b)), b)
factor <- chol(gram)
agree(by_sums(t(factor), factor), gram)
agree(by_sums(factor, backsolve(factor, b)), b)

parts <- eigen(gram, symmetric = TRUE)
agree(by_sums(gram, parts$vectors), parts$vectors * rep(parts$values, each = n))
parts <- svd(a)
agree(by_sums(parts$u, parts$d * t(parts$v)), a)
components <- prcomp(a[, 1:50])
agree(apply(components$x, 2, sd), components$sdev)
agree(sum(components$sdev^2), sum(apply(a[, 1:50], 2, var)))
