package judge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/output/record"
)

// ErrUnclear is in the error for claims that cannot be found, or given to their grids, for certain. Its advice names the flag that settles it.
var ErrUnclear = errors.New("the claims could be read in several ways")

func refuse(advice, format string, args ...any) error {
	return fault.Advise(fault.Mark(fmt.Errorf(format, args...), ErrUnclear), advice)
}

// quoted lists the first of some names, for an error.
func quoted(names []string) string {
	const most = 20
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}

// Options are the flags of check, and where a Checker sends what it finds.
type Options struct {
	// Answers is the file of claims, or nil if they are in the grids' own records.
	Answers io.Reader
	Join    string
	InOrder bool
	Claim   []string
	Extract *regexp.Regexp

	// Emit gets a row for each claim, and for each grid that has none, in the order of the grids. It must not keep the record.
	Emit func(*record.Record, Claim) error
	// Report is told of each claim that cannot be read, or that no grid takes.
	Report func(problem string)
}

// A Checker gives each claim to its grid, and judges it.
type Checker struct {
	finder *finder
	join   join
}

// A join is a way in which claims come to their grids.
type join interface {
	// fields names those that it needs of the grids' records.
	fields() []string
	add(*record.Record) error
	finish(context.Context) error
	close()
	// String completes "the claims were".
	String() string
}

// NewChecker reads the beginning of the answers.
func NewChecker(opts Options) (*Checker, error) {
	f := &finder{chosen: opts.Claim, extract: opts.Extract, isInDataset: opts.Answers == nil}
	out := output(opts.Emit)
	if f.isInDataset {
		return &Checker{f, &ownJoin{finder: f, out: out}}, nil
	}
	chosen := parseKey("id")
	if opts.Join != "" {
		chosen = parseKey(opts.Join)
	}
	answers, err := openAnswers(opts.Answers, f, chosen.ofClaims, opts.Report)
	switch {
	case err != nil:
		return nil, err
	case opts.Join != "":
		return &Checker{f, newKeyedJoin(answers, out, &chosen)}, nil
	case opts.InOrder || !slices.ContainsFunc(answers.names, answers.isBesideClaim):
		return &Checker{f, &orderedJoin{answers: answers, out: out, isForced: opts.InOrder}}, nil
	case len(idNames(answers.names)) > 0 || isOneOf(answers.names, "hash"):
		return &Checker{f, newKeyedJoin(answers, out, nil)}, nil
	}
	answers.stop()
	return nil, noKey(answers)
}

// Fields names those that Add needs of the grids' records.
func (c *Checker) Fields() []string { return c.join.fields() }

// Add takes the solved records in order. Each must have its Input.
func (c *Checker) Add(r *record.Record) error { return c.join.add(r) }

// Finish follows the last record. Claims that are joined by a key get their rows only now.
func (c *Checker) Finish(ctx context.Context) error { return c.join.finish(ctx) }

// Close frees the temporary files.
func (c *Checker) Close() { c.join.close() }

// Method says where the claims were read from, and how they came to their grids.
func (c *Checker) Method() string {
	if len(c.finder.used) == 0 {
		return "the claims were " + c.join.String()
	}
	return "the claims were read from " + strings.Join(c.finder.used, " and ") + ", and " + c.join.String()
}

// An output is Options.Emit.
type output func(*record.Record, Claim) error

// judged passes on the row of a claim, which is number sample of its grid's.
func (out output) judged(r *record.Record, c Claim, sample int) error {
	r.HasClaim, r.Claim, r.Sample = true, c.String(), sample
	return out.ruled(r, c)
}

// unclaimed passes on the row of a grid that has no claim. why may be empty.
func (out output) unclaimed(r *record.Record, why string) error {
	return out.ruled(r, Claim{Fault: why})
}

func (out output) ruled(r *record.Record, c Claim) error {
	if r.Answered() {
		ruling := Judge(c, r.Input.Grid, r.Moves)
		r.Verdict, r.Reason = ruling.Verdict, ruling.Reason
	}
	return out(r, c)
}
