// Package benchmarks measures the simulator itself. docs/performance.md has the
// command and the current figures.
package benchmarks
