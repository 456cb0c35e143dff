# An ordinary Julia program, which checks its own results by sums that make no BLAS call.
using LinearAlgebra

n = 200
a = [sin(i * j + i) for i in 1:n, j in 1:n] + 3I
b = [cos(i * j + j) for i in 1:n, j in 1:n]
by_sums(x, y) = [sum(x[i, :] .* y[:, j]) for i in axes(x, 1), j in axes(y, 2)]
agree(x, y) = @assert maximum(abs, x - y) < 1e-9

agree(a * b, by_sums(a, b))
agree(by_sums(a, a \ b), b)
values, vectors = eigen(Symmetric(a + a'))
agree(by_sums(a + a', vectors), vectors .* values')
values, vectors = eigen(a)
agree(by_sums(a, vectors), vectors .* transpose(values))
u, s, v = svd(a)
agree(by_sums(u .* s', v'), a)
q, r = qr(a)
agree(by_sums(Matrix(q), r), a)
agree(a[1:9, 1:9] * b[1:9, 1:9], by_sums(a[1:9, 1:9], b[1:9, 1:9]))
@assert dot([1 + 2.0im, 3], [4, 5.0im]) == 4 + 7im
println(join(ARGS, " "))
