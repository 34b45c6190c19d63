package config

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/enqueue"
	"github.com/snakeq/snakeq/internal/input"
)

// BatchOptions returns those of a batch with these settings. A command and an upload
// both take them from here, so either can resume what the other began.
func (s *Settings) BatchOptions() enqueue.BatchOptions {
	return enqueue.BatchOptions{
		Paths: s.Paths, Input: describeInput(input.Options(s.Input)), Priority: enqueue.Priority(s.Priority),
		Backlog: s.Backlog, TTL: cmp.Or(s.BatchTTL, -1), NoCache: s.NoCache,
	}
}

// describeInput must keep its words and their order, since a resume compares them with those stored.
func describeInput(opts input.Options) string {
	var first, rest []string
	for _, option := range input.ReadingOptions() {
		switch flag, value := "--"+option.Name, option.Get(&opts); {
		case value == "", flag == "--input-format": // a resume may have the same grids in another format
		case flag == "--invert":
			first = append(first, flag)
		case flag == "--crop":
			first = append(first, flag+" "+value)
		case flag == "--threshold":
			rest = append(rest, flag+" "+value)
		default:
			rest = append(rest, flag+" "+strconv.Quote(value))
		}
	}
	return strings.Join(append(first, rest...), " ")
}
