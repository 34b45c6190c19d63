package judge

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/output/record"
)

// An orderedJoin gives the nth claim to the nth grid.
type orderedJoin struct {
	answers *answerFile
	out     output
	// isForced means that the claims may have any other fields.
	isForced bool
	taken    int
}

// isBesideClaim reports whether a field of the answers could say which grid a claim is for. The nameless one is pandas's count of the rows.
func (a *answerFile) isBesideClaim(name string) bool { return name != "" && !a.mayHoldClaim(name) }

func (*orderedJoin) fields() []string { return nil }

func (j *orderedJoin) add(r *record.Record) error {
	item, ok := j.answers.next()
	if !ok {
		return j.out.unclaimed(r, "")
	}
	if !j.isForced && item.Err == nil && j.mayBeForAnotherGrid(item) {
		if j.answers.names != nil {
			return refuse(joinAdvice, "%s has the fields %s, so the claims may not be in the order of the grids",
				placeOf(item)(), quoted(namesOf(item.Fields)))
		}
		item.Err = errors.New("it is a record among plain lines")
	}
	c, err := j.answers.claimOf(item)
	if err != nil {
		return err
	}
	j.taken++
	return j.out.judged(r, c, 0)
}

func (j *orderedJoin) mayBeForAnotherGrid(item input.Item) bool {
	count := textAt(item.Fields, "")
	return count != "" && count != strconv.Itoa(j.taken) || slices.ContainsFunc(namesOf(item.Fields), j.answers.isBesideClaim)
}

func (j *orderedJoin) finish(context.Context) error {
	if item, ok := j.answers.next(); ok {
		j.answers.report(item.Place + ": the claims go on after the last grid, so they may be out of step")
	}
	return nil
}

func (j *orderedJoin) close() { j.answers.stop() }

func (*orderedJoin) String() string { return "taken in order" }
