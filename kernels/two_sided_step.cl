// A step of two_sided.cl, for which another kernel has found A^H x.

// It stands for a step before the first, and so has the matrices of the other side.
KERNEL(GROUP_SIZE) begin_panel(STEP_PARAMETERS) {
  local Shared shared;
  const bool has_an_element = get_local_id(0) < ROW_LANES && IS_OWN(a.cols);
  const Value value = has_an_element ? conjugate(element(a_data, a, 0, OWN_INDEX)) : ZERO;
  hand_over(STEP_ARGUMENTS, step_at(form, 0), value, &shared);
}

KERNEL(GROUP_SIZE) take_step(STEP_PARAMETERS, global const Value* partials, int slices) {
  local Shared shared;
  end_step(STEP_ARGUMENTS, begin_step(STEP_ARGUMENTS, partials, slices, &shared), &shared);
}

// A Hermitian matrix is reflected from the right as well, which leaves M - v w^H - w v^H, for
// w = y - |tau|^2 (v^H M v) v / 2. So Q is P with each pair of columns exchanged. Every work-group finds
// v^H M v and w's leading element for itself, from the shares of x^H A x that follow the slices.
KERNEL(GROUP_SIZE) take_hermitian_step(STEP_PARAMETERS, global const Value* partials, int slices) {
  local Shared shared;
  const Step step = step_at(TRIDIAGONAL, number);
  const int item = get_local_id(0);
  const Value corner = item == 0 ? element(a_data, a, step.lead, step.lead) : ZERO;
  Value of_lead = ZERO, of_x = ZERO;
  _Pragma("unroll 1") for (int k = item; k < slices * (slices + 1) / 2; k += GROUP_SIZE) {
    of_lead += k < slices ? partials[k * a.cols + step.lead] : ZERO;
    of_x += partials[slices * a.cols + k];
  }
  const Elements own = begin_step(STEP_ARGUMENTS, partials, slices, &shared);

  // Shares of the leading element of M v, and of v^H M v.
  const Value r = own.reciprocal;
  Value leading = corner + multiply(r, of_lead);
  Value whole = leading + multiply(r, of_lead) + multiply(conjugate(r), multiply(r, of_x));
  if (item < step.depth) {
    const Value of_p = shared.leads[item] + multiply(r, shared.products[item]);
    const Value of_q = shared.leads[item ^ 1] + multiply(r, shared.products[item ^ 1]);
    leading -= multiply(conjugate(shared.leads[item ^ 1]), of_p);
    whole -= multiply(conjugate(of_q), of_p);
  }
  leading = sum_of_group(&shared, leading, item < ROW_LANES);
  whole = sum_of_group(&shared, whole, item < ROW_LANES);

  const Real weight = -square_of(own.tau) * real_part(whole) / 2;
  const Value w = element_of_y(own) + weight * own.v;
  const Value leading_w = multiply(own.tau, leading) + weight * ONE;
  if (item < ROW_LANES && IS_OWN(a.cols)) {
    IN(q, OWN_INDEX, step.depth) = IN(p, OWN_INDEX, step.depth + 1) = w;
    IN(q, OWN_INDEX, step.depth + 1) = own.v;
  }
  hand_over(STEP_ARGUMENTS, step_at(TRIDIAGONAL, number + 1),
            own.row - w - multiply(own.v, conjugate(leading_w)), &shared);
}
