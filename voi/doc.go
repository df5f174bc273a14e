// Package voi computes the value of information for a decision among options:
// the expected value of perfect information (EVPI), of partial perfect
// information (EVPPI) and of sample information (EVSI), and the expected
// information gain of an experiment.
//
// An Analysis comes from a model (FromModel) or from a finished table of
// simulations (FromTable). FromModel spends its whole budget on one set of
// evaluations, which then serves every group of parameters, every study and
// every willingness to pay.
//
// docs/value-of-information.md describes the methods and their accuracy.
package voi
