% An ordinary Octave program, which checks its own results by sums that make no BLAS call.
randn("seed", 1);
n = 200;
a = randn(n);
b = randn(n);
by_sums = @(x, y) squeeze(sum(x .* reshape(y, 1, n, n), 2));

assert(a * b, by_sums(a, b), 1e-10);
gram = a' * a + n * eye(n);
assert(gram, by_sums(a', a) + n * eye(n), 1e-10);
assert(by_sums(gram + a, (gram + a) \ b), b, 1e-10);
upper = chol(gram);
assert(by_sums(upper', upper), gram, 1e-10);

[vectors, values] = eig(gram);
assert(by_sums(gram, vectors), vectors .* diag(values)', 1e-10);
[vectors, values] = eig(a);
assert(by_sums(a, vectors), vectors .* diag(values).', 1e-10);
[z, t] = schur(a, "a");
assert(by_sums(a, z), by_sums(z, t), 1e-10);
assert(issorted(diag(t) >= 0));
[u, s, v] = svd(a);
assert(by_sums(u, diag(s) .* v'), a, 1e-10);
