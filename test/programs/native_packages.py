"""Programs that use C and C++ packages. Each takes a size, and prints its seconds and a number for its answer."""

FRAME = """
#include <chrono>
#include <cstdio>
#include <cstdlib>
%s
int main(int, char** arguments) {
  const int n = std::atoi(arguments[1]);
  %s
  const auto start = std::chrono::steady_clock::now();
  %s
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("call %%g\\n%%.12g\\n", seconds.count(), answer);
}"""

# The upper triangle of the Laplacian on a cube of n by n by n points, counted from `base`.
LAPLACIAN = """
std::vector<int> rows, cols;
std::vector<double> values, b(n * n * n, 1);
const auto add = [&](int row, int col, double value) {
  rows.push_back(row + base), cols.push_back(col + base), values.push_back(value);
};
for (int at = 0; at < n * n * n; ++at) {
  add(at, at, 6);
  for (const int step : {1, n, n * n}) if (at / step % n > 0) add(at - step, at, -1);
}"""

CHOLMOD = FRAME % (
    "#include <suitesparse/cholmod.h>\n#include <vector>",
    "const int base = 0;"
    + LAPLACIAN
    + """
    cholmod_common common;
    cholmod_start(&common);
    cholmod_triplet upper{b.size(), b.size(), values.size(), values.size(), rows.data(), cols.data(), values.data(),
                          nullptr, 1, CHOLMOD_INT, CHOLMOD_REAL, CHOLMOD_DOUBLE};
    cholmod_sparse* a = cholmod_triplet_to_sparse(&upper, 0, &common);
    cholmod_factor* factor = cholmod_analyze(a, &common);""",
    """cholmod_factorize(a, factor, &common);
    cholmod_dense* x = cholmod_solve(CHOLMOD_A, factor, cholmod_ones(b.size(), 1, CHOLMOD_REAL, &common), &common);
    const double answer = cholmod_norm_dense(x, 1, &common);""",
)

MUMPS = FRAME % (
    "#include <dmumps_c.h>\n#include <numeric>\n#include <vector>",
    "const int base = 1;"
    + LAPLACIAN
    + """
    DMUMPS_STRUC_C solver{.sym = 1, .par = 1, .job = -1, .comm_fortran = -987654};
    dmumps_c(&solver);
    solver.n = b.size(), solver.nnz = values.size(), solver.irn = rows.data(), solver.jcn = cols.data();
    solver.a = values.data(), solver.rhs = b.data(), solver.icntl[2] = 0, solver.job = 1;
    dmumps_c(&solver);""",
    """solver.job = 5;
    dmumps_c(&solver);
    const double answer = std::reduce(b.begin(), b.end());""",
)

ARMADILLO = FRAME % (
    "#include <armadillo>",
    "arma::arma_rng::set_seed(0); const arma::mat a = arma::randu(n, n) / n + arma::eye(n, n);",
    """const double answer = arma::svd(a)(0) + arma::accu(arma::solve(a, a.t() * a)) + arma::trace(arma::expmat(a))
                           + arma::trace(arma::sqrtmat(a)).real();""",
)

EIGEN = FRAME % (
    "#include <eigen3/Eigen/Dense>",
    "const Eigen::MatrixXd a = Eigen::MatrixXd::Random(n, n);",
    """const Eigen::MatrixXd gram = a.transpose() * a + Eigen::MatrixXd::Identity(n, n);
    const double answer = gram.llt().solve(a).norm() + a.partialPivLu().solve(gram).norm()
                          + Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram).eigenvalues()(n - 1);""",
)

# Each one's source, and what it is compiled with.
PROGRAMS = {
    "cholmod": (CHOLMOD, ["-lcholmod"]),
    "mumps": (MUMPS, ["-ldmumps_seq"]),
    "armadillo": (ARMADILLO, ["-larmadillo"]),
    "eigen": (EIGEN, ["-DEIGEN_USE_BLAS", "-DEIGEN_USE_LAPACKE", "-llapacke", "-lblas"]),
}
DEBIAN_PACKAGES = "libsuitesparse-dev libmumps-seq-dev libarmadillo-dev libeigen3-dev liblapacke-dev"
