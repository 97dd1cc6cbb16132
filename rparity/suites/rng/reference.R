# R's samplers after set.seed, and the uniforms that follow them.

samplers <- list(runif = runif, rnorm = rnorm, rexp = rexp, rgamma = rgamma, rpois = rpois, rbinom = rbinom,
                 rnbinom = rnbinom, sample = sample)
set.seed(seed)
draws <- as.double(do.call(samplers[[sampler]], arguments))
stopifnot(!anyNA(draws))
shown <- draws[unique(round(seq(1, length(draws), length.out = 200)))]
exact <- !sampler %in% c("rnorm", "rexp", "rgamma")
list(exact_draws = if (exact) shown, rounded_draws = if (!exact) shown, next_uniforms = runif(3))
