# DHARMa::simulateResiduals of a model.
source("tests.R")

from_model <- function() {
  call <- switch(family, lm = quote(lm()), negative.binomial = quote(MASS::glm.nb()),
                 bquote(glm(family = .(call(family)))))
  call$formula <- as.formula(formula)
  call$data <- quote(data)
  if (!is.null(link)) call$family$link <- link
  if (!is.null(weights)) {
    prior <- data[[weights]]
    call$weights <- quote(prior)
  }
  fit <- eval(call)
  sim <- simulateResiduals(fit, n = n, refit = refit, integerResponse = integer_response, seed = seed,
                           method = method)
  pearson <- suppressMessages(testDispersion(sim, alternative, type = "PearsonChisq"))
  own <- if (df.residual(fit) > 0) list(pearson = unname(c(pearson$statistic, pearson$p.value)))
  if (family == "binomial" && deviance(fit) < 1e-6 && length(own)) own <- list(
    pearson_separated = own$pearson[1], pearson = dropped_if(TRUE, "a separated fit leaves only its statistic")
  )
  if (family == "negative.binomial") {
    own$pearson <- dropped_if(
      fit$theta > 300, "without overdispersion, rounding error decides where R stops raising theta", own$pearson
    )
    means <- sim$refittedPredictedResponse
    excess <- ((sim$refittedResiduals / sim$refittedPearsonResiduals)^2 - means) / means^2
    if (refit && (fit$theta > 300 || any(excess < 1 / 300, na.rm = TRUE))) {
      return(list(set_aside = "a refit's theta is unbounded"))
    }
  }
  tests_of(sim, own, fit)
}

unless_constant(from_model())
