package judge

import (
	"context"
	"slices"

	"github.com/snakeq/snakeq/internal/output/record"
)

// An ownJoin takes each claim from its grid's own record.
type ownJoin struct {
	*finder
	out      output
	hasGrids bool
}

func (j *ownJoin) fields() []string {
	if j.chosen != nil {
		return topNames(j.chosen...)
	}
	return slices.Concat(usualNames, labelledNames, modelNames)
}

func (j *ownJoin) add(r *record.Record) error {
	j.hasGrids = j.hasGrids || r.Answered()
	names, err := j.claimNames(r.Input.Fields, func() string { return record.Place(r.Source, r.Member, r.Index, r.ID) })
	switch {
	case err != nil:
		return err
	case len(names) == 0:
		return j.out.unclaimed(r, "")
	}
	return j.out.judged(r, j.read(r.Input.Fields, names), 0)
}

func (j *ownJoin) finish(context.Context) error {
	if j.chosen != nil && j.used == nil && j.hasGrids {
		return refuse("if the claims are in a file of their own, name that with --answers", "--claim: no record has %s", quoted(j.chosen))
	}
	return nil
}

func (*ownJoin) close() {}

func (*ownJoin) String() string { return "taken from the grids' own records" }
