// A matrix that is not wide to a bidiagonal one, by the sweeps of held_sweep.cl.

// There is a copy of A and one of its adjoint, and the steps take turns with them. H^H M is M - v y^H, for
// y = tau M^H v. Its leading row gives the reflector for the other copy. The first step has none yet.
KERNEL(GROUP_SIZE)
reduce(global Value* a_data, View a, global Value* adjoint_data, View adjoint, global Value* left_data,
       View left, global Value* right_data, View right, global Value* copy, global Value* adjoint_copy,
       MAIL_PARAMETERS) {
  local Shared shared;
  const Mail mail = THE_MAIL;
  Vector older, y, v, other_y, other_v, x;
  Value tau = ZERO;
  FOR_ROWS(i, 0, a.rows) older[u] = y[u] = v[u] = other_y[u] = other_v[u] = x[u] = ZERO;
  for (int step = 0; step < 2 * a.cols - 1; ++step) {
    const bool is_left = step % 2 == 0;  // The reflector that it makes.
    const View made = is_left ? a : adjoint;
    const Copy m = {is_left ? adjoint_copy : copy, made.cols, made.rows};
    const int first_col = (step + 1) / 2;
    share_weights(&shared, m.cols, other_y, other_v);
    sweep(m, step / 2, first_col, older, y, v, &shared, mail, step + 1, other_y, x);
    FOR_ROWS(i, 0, a.rows) {
      const Value product = i < first_col || i >= m.cols ? ZERO : multiply(tau, other_y[u]);
      older[u] = other_v[u];
      other_v[u] = v[u];
      other_y[u] = y[u];
      y[u] = product;
      v[u] = x[u] - product;
    }
    tau = make_reflector(v, first_col, step / 2, a_data, made, is_left ? left_data : right_data,
                         is_left ? left : right, &shared);
  }
}
