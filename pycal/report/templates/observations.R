# One row per observation
times <- round(t(counts))
rows <- rep(col(times), times); y <- rep(row(times), times); p <- p[rows, ]
