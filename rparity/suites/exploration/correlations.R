# Hmisc's varclus, and rcorr of the formula's columns of numbers.
tree <- Hmisc::varclus(as.formula(formula), data = data, similarity = similarity, method = method, trans = trans)
pairs <- Hmisc::rcorr(as.matrix(Filter(is.numeric, data[all.vars(as.formula(formula))])), type = similarity)
list(sim = tree$sim, n = tree$n, height = tree$hclust$height, r = pairs$r, p_values = pairs$P)
