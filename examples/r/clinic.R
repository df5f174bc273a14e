# The mean wait, in minutes, of one day's patients: a simulator for clinic.yaml.
mean_wait <- function(arrivals, minutes, patients, seed) {
  set.seed(seed)
  surplus <- rexp(patients - 1, 1 / minutes) - rexp(patients - 1, arrivals / 60)
  mean(Reduce(function(wait, s) max(0, wait + s), surplus, 0, accumulate = TRUE))
}

rows <- read.csv(file("stdin"))
wait <- with(rows, mapply(mean_wait, arrivals, minutes, patients, seed))
write.csv(data.frame(wait))
