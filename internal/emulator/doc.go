// Package emulator fits a cheap stand-in for g to evaluations scattered over
// all the variables, and measures its error on evaluations that it has not seen.
package emulator
