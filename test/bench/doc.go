// Package bench holds the benchmarks behind docs/performance.md. Each one
// checks the answers that it timed. Run them with "make bench".
package bench
