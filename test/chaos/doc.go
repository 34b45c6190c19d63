// Package chaos runs jobs on real processes under seeded random schedules of faults.
// "make chaos" runs many; "make chaos SEEDS=17" replays one; "make chaos REDIS=cluster" runs them on a Cluster; KINDS picks the jobs.
package chaos
