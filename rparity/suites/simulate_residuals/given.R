# DHARMa::createDHARMa of given simulations.
source("tests.R")

unless_constant(tests_of(
  suppressMessages(createDHARMa(simulated, observed, fitted, integer_response, seed, method))
))
