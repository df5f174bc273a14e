// Package simulator evaluates g outside this program: in local processes, on a
// Slurm cluster, through a UM-Bridge server or by hand. [Open] returns a
// [nestquad.Integrand] that every estimator accepts.
//
// Each row gets a seed of its own, which depends only on the run's seed, the
// row's values and how often that row has been asked for. So every [Route]
// gives the same answer, for any number of workers. With a journal, outputs are
// saved as they arrive, and a run that is repeated takes them from there.
package simulator
