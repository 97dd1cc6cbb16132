\name{rescale}
\alias{rescale}
\title{Rescale}
\description{Divides by a spread.}
\arguments{\item{x}{Numbers.}\item{by}{One of \code{"sd"}, \code{"range"} and \code{"none"}.}}
\examples{
rescale(c(2, 4.5, 9))
\dontrun{unused(1)}
}
