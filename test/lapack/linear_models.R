# linear_models.R FILE [tall]: fits each design, and saves the results there or, if it exists, compares them with it.
set.seed(1)
normal <- function(n, p) matrix(rnorm(n * p), n)

collinear <- normal(300, 90)
collinear[, 5] <- collinear[, 1] - 2 * collinear[, 3]
collinear[, 40] <- 0
collinear[, 70] <- collinear[, 69] + 1e-9 * rnorm(300)
collinear[, 80] <- collinear[, 79] + 1e-5 * rnorm(300)
collinear[, 90] <- collinear[, 5]

factors <- data.frame(f = factor(sample(12, 200, TRUE)), g = factor(sample(9, 200, TRUE)))
groups <- factor(rep(1:40, 5))
wide <- normal(60, 150)
wide[, 7] <- wide[, 2]

designs <- list(
  full_rank = normal(400, 140),
  collinear = collinear,
  empty_cells = model.matrix(~ f * g, factors),
  cell_means = cbind(model.matrix(~ 0 + groups), 1),
  badly_scaled = normal(250, 70) %*% diag(10^seq(-150, 150, length.out = 70)),
  # The zero column's step would swallow the direction of the next one.
  triangular = cbind(diag(80)[, 1:3], 0, diag(80)[, 4:70]),
  square = normal(70, 70),
  wide = wide,
  wide_of_low_rank = normal(50, 20) %*% normal(20, 160)
)
if (length(commandArgs(TRUE)) > 1) {
  tall <- normal(2000, 150)
  tall[, c(5, 20, 45)] <- cbind(tall[, 1] - 2 * tall[, 3], 0, tall[, 44])
  designs <- list(collinear = tall, triangular = diag(1, 2000, 150))
}

# Past the rank, the factors are those of rounding errors. So is the sign of a reflector for a column that leads
# with one, as dummies do.
results <- function(x, has_signs) {
  y <- normal(nrow(x), 3)
  counts <- rpois(nrow(x), 4)
  signed <- if (has_signs) identity else abs
  decomposition <- qr(x)
  kept <- seq_len(decomposition$rank)
  fit <- lm(y ~ 0 + x)
  single <- lm(y[, 1] ~ 0 + x)
  all <- list(
    rank = c(decomposition$rank, fit$rank),
    pivot = c(decomposition$pivot, fit$qr$pivot),
    r = signed(sweep(qr.R(decomposition)[kept, kept], 2, apply(abs(x), 2, max)[decomposition$pivot[kept]], "/")),
    q = signed(qr.Q(decomposition)[, kept]),
    by_qr_coef = qr.coef(decomposition, y) * apply(abs(x), 2, max),
    coefficients = coef(fit) * apply(abs(x), 2, max),
    residuals = 1 + residuals(fit),
    effects = signed(effects(fit)[kept, ]),
    hat = hatvalues(single)
  )
  if (has_signs) all$linpack <- list(decomposition$qraux[kept], (decomposition$qr * (row(x) > col(x)))[, kept], unclass(effects(fit)))
  if (fit$rank == nrow(x)) return(all)
  general <- glm(counts ~ 0 + x, family = poisson)
  c(all, list(
    t_values = summary(single)$coefficients[, 3],
    anova = anova(single)[["Sum Sq"]],
    lsfit = if (ncol(x) < nrow(x)) suppressWarnings(lsfit(x, y[, 1], intercept = FALSE))$residuals,
    glm = list(general$rank, is.na(coef(general)), deviance(general))
  ))
}

ours <- Map(results, designs, !names(designs) %in% c("empty_cells", "cell_means"))
file <- commandArgs(TRUE)[1]
if (file.exists(file)) cat(all.equal(readRDS(file), ours, tolerance = 1e-8), sep = "\n") else saveRDS(ours, file)
