# R's bandwidth rules.
source("../_options.R")

rule <- list(nrd0 = bw.nrd0, nrd = bw.nrd, ucv = bw.ucv, bcv = bw.bcv, sj = bw.SJ)[[rule]]
warned <- FALSE
bw <- withCallingHandlers(call_with(rule, x),
                          warning = function(w) { warned <<- TRUE; invokeRestart("muffleWarning") })
list(bw = unname(bw), warned = warned)
