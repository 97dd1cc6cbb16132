# stats::make.link and stats::power.

chosen <- if (is.character(link)) make.link(link) else power(link)
with(chosen, list(name = name, link = linkfun(mu), inverse = linkinv(eta), density = mu.eta(eta)))
