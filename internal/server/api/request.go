package api

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/config"
	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/report"
)

// A request has a query of only the parameters that its route takes.
type request struct {
	*http.Request
	query url.Values
}

// The settings that a request may give. None of them names anything for the server to read.
var (
	readingKeys = append(optionNames(false), "paths")
	batchKeys   = []string{"priority", "batch-ttl", "no-cache"}
)

var listParams = append(optionNames(true), "fields", "only")

func optionNames(onlyLists bool) (names []string) {
	for _, option := range input.ReadingOptions() {
		if option.IsList || !onlyLists {
			names = append(names, option.Name)
		}
	}
	return names
}

// parseQuery refuses what it does not know, since an option that is ignored changes the answers.
func parseQuery(raw string, known []string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, badRequestf("the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case !slices.Contains(known, name):
			return nil, badRequestf("%.40q is no parameter of this route, which takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		case len(query[name]) > 1 && !slices.Contains(listParams, name):
			return nil, badRequestf("%s: give one value", name)
		}
	}
	return query, nil
}

func (r request) boolean(name string) (bool, error) {
	value, err := strconv.ParseBool(r.query.Get(name))
	if err != nil && r.query.Has(name) {
		return false, badRequestf("%s: %.40q is not true or false", name, r.query.Get(name))
	}
	return value, nil
}

func (r request) number(name string, byDefault, least, most int) (int, error) {
	if !r.query.Has(name) {
		return byDefault, nil
	}
	n, err := strconv.Atoi(r.query.Get(name))
	switch {
	case err != nil || n < least:
		return 0, badRequestf("%s: %.40q is not a whole number from %d up", name, r.query.Get(name), least)
	case n > most:
		return 0, badRequestf("%s: %d is the most", name, most)
	}
	return n, nil
}

// list returns nil for a parameter that is absent.
func (r request) list(name string) (items []string) {
	for _, value := range r.query[name] {
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// settings returns those of a request with a body. How that is read never depends on the server's own.
func (r request) settings(server *config.Settings) (*config.Settings, error) {
	s := &config.Settings{
		Input:    gridfile.Options{Format: "auto", Threshold: input.DefaultThreshold},
		Priority: server.Priority, Backlog: server.Backlog, BatchTTL: server.BatchTTL, NoCache: server.NoCache,
	}
	for _, name := range slices.Concat(readingKeys, batchKeys) {
		if !r.query.Has(name) {
			continue
		}
		if err := s.Set(name, strings.Join(r.query[name], ",")); err != nil {
			return nil, badRequestf("%s: %v", name, err)
		}
	}
	return s, nil
}

const maxName = 1024

// grids returns a reader of content, which stands for the request's body.
func (r request) grids(content io.Reader, opts gridfile.Options) (*gridfile.Reader, error) {
	name := r.query.Get("name")
	if len(name) > maxName {
		return nil, badRequestf("name: it may have %d bytes", maxName)
	}
	input, err := gridfile.OpenReader(name, content, opts)
	if err != nil {
		return nil, badRequestf("%v", err)
	}
	return input, nil
}

// fileNotes name what a reader has skipped.
func fileNotes(r *gridfile.Reader) []string {
	return report.FileLines(record.CountsOf((*input.Reader)(r)))
}
