# A fit by mgcv, which leans on pivoted QR and Cholesky. It prints what a user would compare.
suppressMessages(library(mgcv))
set.seed(1)
fit <- gam(y ~ s(x0, k = 30) + s(x1, k = 30) + te(x2, x3), data = gamSim(1, n = 2000, verbose = FALSE), method = "REML")
cat(sum(fit$edf), fit$gcv.ubre, fitted(fit), sep = "\n")
