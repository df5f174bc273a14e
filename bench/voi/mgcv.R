# EVPPI by a generalised additive model (Strong, Oakley and Brennan 2014).
# Usage: Rscript mgcv.R TABLES GROUP < CSV, where the CSV stacks tables of one size.
# It prints the seconds for each table, then each table's value.
suppressPackageStartupMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
count <- as.integer(arguments[1])
group <- strsplit(arguments[2], ",")[[1]]
rows <- read.csv(file("stdin"))

evppi <- function(psa) {
  few <- any(sapply(psa[group], function(x) length(unique(x))) < 5)
  knots <- if (length(group) >= 4) ", k = 4" else ""
  term <- if (few) paste(group, collapse = " * ") else sprintf("te(%s, bs = 'cr'%s)", arguments[2], knots)
  benefits <- psa[startsWith(names(psa), "option_")]
  if (ncol(benefits) == 1) benefits <- cbind(0, benefits)
  fits <- lapply(benefits[-1], function(benefit) {
    psa$increment <- benefit - benefits[[1]]
    fitted(gam(as.formula(paste("increment ~", term)), data = psa))
  })
  mean(do.call(pmax, c(list(0), fits))) - max(0, sapply(fits, mean))
}

tables <- split(rows, rep(seq_len(count), each = nrow(rows) / count))
seconds <- system.time(values <- sapply(tables, evppi))[["elapsed"]]
cat(seconds / count, values, "\n")
