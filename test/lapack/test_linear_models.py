"""R's lm, glm, lsfit and qr, beside plain R's."""

from support import ON_DEVICE, SOURCE, run

SCRIPT = SOURCE / "test/lapack/linear_models.R"
ONLY_LARGE = {**ON_DEVICE, "OFFBLAS_MIN_FLOPS": 1e5}


def test_every_design_agrees_with_plain_r(tmp_path):
    run("Rscript", SCRIPT, tmp_path / "plain.rds")
    outcome = run("Rscript", SCRIPT, tmp_path / "plain.rds", **ONLY_LARGE)
    assert outcome.stdout == "TRUE\n"
    assert outcome.calls("dqrdc2")[0] >= 9
    assert outcome.calls("dqrls")[0] >= 24
    assert outcome.calls("dqrdc2")[1] == outcome.calls("dqrls")[1] == 0


def test_a_design_of_rank_zero_is_left_to_r():
    code = "fit <- .lm.fit(matrix(0, 200, 50), 1:200 / 2); stopifnot(fit$rank == 0, fit$residuals == 1:200 / 2)"
    assert run("Rscript", "-e", code, **ONLY_LARGE).reasons("dqrls") == {"special_input": 1}


def test_another_librarys_routine_of_that_name_gets_its_call_untouched(tmp_path):
    (tmp_path / "library.c").write_text("double dqrls_(double x, long count) { return x * count; }")
    (tmp_path / "main.c").write_text("double dqrls_(double, long); int main() { return dqrls_(1.5, 28); }")
    run("cc", "-shared", "-fPIC", "library.c", "-o", "libother.so", cwd=tmp_path)
    run("cc", "main.c", "./libother.so", cwd=tmp_path)
    run("./a.out", cwd=tmp_path, status=42, **ON_DEVICE)
