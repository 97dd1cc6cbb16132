# each has one element per observation
times <- round(rbind(y * WEIGHTS, (1 - y) * WEIGHTS))
each <- list(rows = rep(col(times), times), y = rep(2 - row(times), times))
each$p <- p[each$rows]
