lme4_limits <- quote(switch(if (is.character(optimizer)) paste(unique(optimizer), collapse = " ") else "",
  nloptwrap = list(xtol_abs = 1e-12, xtol_rel = 1e-12, ftol_abs = 0), bobyqa = list(rhoend = 1e-10),
  Nelder_Mead = list(FtolAbs = 1e-13, FtolRel = 1e-15, XtolRel = 1e-10, maxfun = 1e5), list()
))

# New defaults for R's solvers, by package and function. What a script asks for itself still holds.
tight <- list(
  stats = list(
    glm.control = alist(epsilon = 1e-14, maxit = 100),
    uniroot = alist(tol = 1e-14),
    optimize = alist(tol = 1e-12),
    optimise = alist(tol = 1e-12),
    integrate = alist(rel.tol = 1e-10, subdivisions = 1000L),
    nlm = alist(gradtol = 1e-12, steptol = 1e-12, iterlim = 1000),
    nls.control = alist(tol = 1e-10, maxiter = 500, minFactor = 2^-20, warnOnly = TRUE),
    power.t.test = alist(tol = 1e-12),
    power.prop.test = alist(tol = 1e-12),
    loglin = alist(eps = 1e-10, iter = 1000L)
  ),
  MASS = list(theta.ml = alist(eps = 1e-12), rlm.default = alist(acc = 1e-12, maxit = 500)),
  survival = list(
    coxph.control = alist(eps = 1e-11, iter.max = 100, toler.inf = sqrt(1e-9)),
    survreg.control = alist(rel.tolerance = 1e-13, maxiter = 100)
  ),
  lme4 = list(
    lmerControl = list(optCtrl = lme4_limits),
    # tolPwrss stays, since it is part of glmer's objective: the errors would move in their second digit.
    glmerControl = list(optimizer = "bobyqa", optCtrl = lme4_limits),
    profile.merMod = alist(delta.cutoff = 1 / 40, maxpts = 500)
  ),
  nlme = list(lmeControl = alist(returnObject = TRUE), glsControl = alist(returnObject = TRUE)),
  nnet = list(nnet.default = alist(reltol = 1e-16, abstol = 0, maxit = 5000)),
  VGAM = list(vglm.control = alist(epsilon = 1e-13, maxit = 100)),
  glmnet = list(glmnet = alist(thresh = 1e-14))
)

# These keep their defaults in their bodies, so a first statement adds to the list that the caller gave.
controls <- list(
  optim = quote(switch(match.arg(method),
    "L-BFGS-B" = list(factr = 10, maxit = 10000L), SANN = , Brent = list(),
    # With a gradient, ndeps is only the step by which the Hessian is differenced.
    list(reltol = 1e-16, maxit = 10000L, ndeps = rep(if (is.null(gr)) 1e-3 else 1e-6, length(par)))
  )),
  # Without sing.tol, nlminb calls the problem singular at the point where it would have stopped anyway.
  nlminb = quote(list(rel.tol = 1e-15, sing.tol = 1e-20, eval.max = 10000L, iter.max = 10000L))
)

# ptukey leaves out the parts of its integral that are under 1e-8, and qtukey stops within 1e-4. Here the
# integral over the logarithm of the standard error, a smooth bell, is by the trapezoid rule.
exact_ptukey <- function(usual) {
  one <- function(q, nmeans, df, nranges, lower.tail) {
    rough <- usual(q, nmeans, df, nranges, lower.tail)
    if (!isTRUE(rough > 0 && rough < 1 && df <= 25000)) return(rough)
    ends <- c(stats::qchisq(1e-17, df), stats::qchisq(1e-17, df, lower.tail = FALSE))
    squares <- exp(seq(log(ends[1L]), log(ends[2L]), length.out = 300L))
    weights <- stats::dchisq(squares, df) * squares
    sum(weights * usual(q * sqrt(squares / df), nmeans, Inf, nranges, lower.tail)) / sum(weights)
  }
  function(q, nmeans, df, nranges = 1, lower.tail = TRUE, log.p = FALSE) {
    p <- usual(q, nmeans, df, nranges, lower.tail)
    if (length(p) && length(p) <= 2000L) p[] <- mapply(one, q, nmeans, df, nranges, lower.tail)
    if (log.p) log(p) else p
  }
}

exact_qtukey <- function(usual) {
  function(p, nmeans, df, nranges = 1, lower.tail = TRUE, log.p = FALSE) {
    q <- usual(p, nmeans, df, nranges, lower.tail, log.p)
    if (length(q) > 200L) return(q)
    at <- function(q) stats::ptukey(q, nmeans, df, nranges, lower.tail, log.p)
    # From so close, one secant step reaches the root.
    here <- at(q)
    step <- (p - here) * 1e-5 / (at(q + 1e-5) - here)
    q + ifelse(is.finite(step), step, 0)
  }
}

# Every place that holds the function: its namespace, the search path, imports, and tables of S3 methods.
replace <- function(package, name, change) {
  home <- asNamespace(package)
  old <- get0(name, home, inherits = FALSE)
  if (!is.function(old)) return()
  new <- change(old)
  imports <- lapply(setdiff(loadedNamespaces(), "base"), function(other) parent.env(asNamespace(other)))
  for (place in c(home, home$.__S3MethodsTable__., lapply(search(), as.environment), imports)) {
    if (identical(get0(name, place, inherits = FALSE), old)) {
      locked <- bindingIsLocked(name, place)
      unlockBinding(name, place)
      assign(name, new, place)
      if (locked) lockBinding(name, place)
    }
  }
}

tighten <- function(package, ...) {
  for (name in names(tight[[package]])) replace(package, name, function(solver) {
    defaults <- tight[[package]][[name]]
    defaults <- defaults[names(defaults) %in% names(formals(solver))]
    formals(solver)[names(defaults)] <- defaults
    solver
  })
}

function() {
  loadNamespace("stats")
  for (package in names(tight)) {
    if (isNamespaceLoaded(package)) tighten(package) else setHook(packageEvent(package, "onLoad"), tighten)
  }
  for (name in names(controls)) replace("stats", name, function(solver) {
    first <- bquote(control <- utils::modifyList(.(controls[[name]]), as.list(control)))
    body(solver) <- call("{", first, body(solver))
    solver
  })
  # A script that asks for more than the usual precision wants the optimum, and glm's errors still lag a step.
  replace("stats", "glm.control", function(control) {
    body(control) <- call("{", quote(if (epsilon < 1e-8) epsilon <- min(epsilon, 1e-14)), body(control))
    control
  })
  replace("stats", "ptukey", exact_ptukey)
  replace("stats", "qtukey", exact_qtukey)
  invisible()
}
