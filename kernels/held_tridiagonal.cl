// A Hermitian matrix to a tridiagonal one, by the sweeps of held_sweep.cl.

// H^H A H is A - v w^H - w v^H, for w = p + weight v and p = tau A v. The first step has no reflector yet.
KERNEL(GROUP_SIZE)
reduce(global Value* a_data, View a, global Value* steps_data, View steps, global Value* copy,
       MAIL_PARAMETERS) {
  local Shared shared;
  const Mail mail = THE_MAIL;
  const int n = a.rows;
  Vector older, w, v, x;
  Value tau = ZERO;
  FOR_ROWS(i, 0, n) older[u] = w[u] = v[u] = x[u] = ZERO;
  for (int j = 0; j < n; ++j) {
    share_weights(&shared, n, w, older);
    sweep((Copy){copy, n, n}, j, j, older, w, v, &shared, mail, j + 1, w, x);
    Value share = ZERO;
    FOR_ROWS(i, j, n) {
      w[u] = multiply(tau, w[u]);
      share += multiply(conjugate(v[u]), w[u]);
      if (i == j) shared.lead = w[u];
    }
    shared.sums.shares[0][LANE] = share;
    add_up(&shared.sums, 1);
    const Real weight = -real_part(multiply(conjugate(tau), shared.sums.totals[0])) / 2;
    FOR_ROWS(i, 0, n) {
      w[u] = i < j ? ZERO : w[u] + weight * v[u];
      older[u] = v[u];
      v[u] = x[u] - multiply(v[u], conjugate(shared.lead + weight * ONE)) - w[u];
      if (i == j && GROUP == 0) AT(steps, j, DIAGONAL) = v[u];
    }
    tau = make_reflector(v, min(j + 1, n - 1), j, a_data, a, steps_data, steps, &shared);
  }
}
