// Package options turns settings into the options of a batch, in one way for a command and an upload.
// So either can resume what the other began.
package options

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/grid/gridfile"
)

// Batch returns the options of a batch. Its Input must keep its words, since a resume compares them with those stored.
func Batch(s *config.Settings, id string, shared *enqueue.Shared) enqueue.BatchOptions {
	var flags []string
	if s.Input.Invert {
		flags = append(flags, "--invert")
	}
	if c := s.Input.Crop; c != (gridfile.Crop{}) {
		flags = append(flags, fmt.Sprintf("--crop %d:%d,%d:%d", c.Top, c.Bottom, c.Left, c.Right))
	}
	if s.Input.Threshold != gridfile.DefaultThreshold {
		flags = append(flags, fmt.Sprint("--threshold ", s.Input.Threshold))
	}
	for _, option := range [][2]string{{"key", s.Input.Key}, {"wall", s.Input.Wall}, {"free", s.Input.Free}, {"include", s.Input.Include}, {"exclude", s.Input.Exclude}} {
		if option[1] != "" {
			flags = append(flags, fmt.Sprintf("--%s %q", option[0], option[1]))
		}
	}
	return enqueue.BatchOptions{
		ID: id, Paths: s.Paths, Input: strings.Join(flags, " "),
		Priority: enqueue.Priority(s.Priority), Backlog: s.Backlog, TTL: cmp.Or(s.BatchTTL, -1),
		NoCache: s.NoCache, Shared: shared,
	}
}
