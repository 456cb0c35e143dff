// The generalised ufuncs whose loops we take. All but matmul are private to NumPy, so each is known by its
// signature too. Up to NumPy 2.0, some come in two forms, for wide matrices and for tall ones.
#pragma once

#include <array>
#include <cstdint>

namespace offblas::numpy {

enum class Routine : std::uint8_t {
  matmul,
  solve,
  inv,
  cholesky,
  det,
  slogdet,
  qr,
  form_q,
  eigh,
  eigvalsh,
  svd,
  svdvals,
  lstsq,
  eig,
  eigvals
};

constexpr bool finds_a_spectrum(Routine routine) { return routine >= Routine::eigh; }

// As the report has them.
inline constexpr std::array<std::array<char, 16>, 15> routine_names{{{"numpy.matmul"},
                                                                     {"numpy.solve"},
                                                                     {"numpy.inv"},
                                                                     {"numpy.cholesky"},
                                                                     {"numpy.det"},
                                                                     {"numpy.slogdet"},
                                                                     {"numpy.qr"},
                                                                     {"numpy.qr"},
                                                                     {"numpy.eigh"},
                                                                     {"numpy.eigvalsh"},
                                                                     {"numpy.svd"},
                                                                     {"numpy.svd"},
                                                                     {"numpy.lstsq"},
                                                                     {"numpy.eig"},
                                                                     {"numpy.eigvals"}}};

struct Gufunc {
  Routine routine;
  std::array<char, 12> name;
  std::array<char, 44> signature;

  // Of each operand: T for the loop's own, R for its real part, C for its complex counterpart, and I for int.
  std::array<char, 8> elements;
  bool is_upper = false;
};

inline constexpr auto gufuncs = std::to_array<Gufunc>({
    {Routine::matmul, {"matmul"}, {"(n?,k),(k,m?)->(n?,m?)"}, {"TTT"}},
    {Routine::solve, {"solve"}, {"(m,m),(m,n)->(m,n)"}, {"TTT"}},
    {Routine::solve, {"solve1"}, {"(m,m),(m)->(m)"}, {"TTT"}},
    {Routine::inv, {"inv"}, {"(m,m)->(m,m)"}, {"TT"}},
    {Routine::cholesky, {"cholesky_lo"}, {"(m,m)->(m,m)"}, {"TT"}},
    {Routine::cholesky, {"cholesky_up"}, {"(m,m)->(m,m)"}, {"TT"}, true},
    {Routine::det, {"det"}, {"(m,m)->()"}, {"TT"}},
    {Routine::slogdet, {"slogdet"}, {"(m,m)->(),()"}, {"TTR"}},
    {Routine::qr, {"qr_r_raw"}, {"(m,n)->(p)"}, {"TT"}},
    {Routine::qr, {"qr_r_raw_m"}, {"(m,n)->(m)"}, {"TT"}},
    {Routine::qr, {"qr_r_raw_n"}, {"(m,n)->(n)"}, {"TT"}},
    {Routine::form_q, {"qr_reduced"}, {"(m,n),(k)->(m,k)"}, {"TTT"}},
    {Routine::form_q, {"qr_complete"}, {"(m,n),(n)->(m,m)"}, {"TTT"}},
    {Routine::eigh, {"eigh_lo"}, {"(m,m)->(m),(m,m)"}, {"TRT"}},
    {Routine::eigh, {"eigh_up"}, {"(m,m)->(m),(m,m)"}, {"TRT"}, true},
    {Routine::eigvalsh, {"eigvalsh_lo"}, {"(m,m)->(m)"}, {"TR"}},
    {Routine::eigvalsh, {"eigvalsh_up"}, {"(m,m)->(m)"}, {"TR"}, true},
    {Routine::svdvals, {"svd"}, {"(m,n)->(p)"}, {"TR"}},
    {Routine::svdvals, {"svd_m"}, {"(m,n)->(m)"}, {"TR"}},
    {Routine::svdvals, {"svd_n"}, {"(m,n)->(n)"}, {"TR"}},
    {Routine::svd, {"svd_s"}, {"(m,n)->(m,p),(p),(p,n)"}, {"TTRT"}},
    {Routine::svd, {"svd_m_s"}, {"(m,n)->(m,m),(m),(m,n)"}, {"TTRT"}},
    {Routine::svd, {"svd_n_s"}, {"(m,n)->(m,n),(n),(n,n)"}, {"TTRT"}},
    {Routine::svd, {"svd_f"}, {"(m,n)->(m,m),(p),(n,n)"}, {"TTRT"}},
    {Routine::svd, {"svd_m_f"}, {"(m,n)->(m,m),(m),(n,n)"}, {"TTRT"}},
    {Routine::svd, {"svd_n_f"}, {"(m,n)->(m,m),(n),(n,n)"}, {"TTRT"}},
    {Routine::lstsq, {"lstsq"}, {"(m,n),(m,nrhs),()->(n,nrhs),(nrhs),(),(p)"}, {"TTRTRIR"}},
    {Routine::lstsq, {"lstsq_m"}, {"(m,n),(m,nrhs),()->(n,nrhs),(nrhs),(),(m)"}, {"TTRTRIR"}},
    {Routine::lstsq, {"lstsq_n"}, {"(m,n),(m,nrhs),()->(n,nrhs),(nrhs),(),(n)"}, {"TTRTRIR"}},
    {Routine::eig, {"eig"}, {"(m,m)->(m),(m,m)"}, {"TCC"}},
    {Routine::eigvals, {"eigvals"}, {"(m,m)->(m)"}, {"TC"}},
});

}  // namespace offblas::numpy
