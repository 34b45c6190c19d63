package judge

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/snakeq/snakeq/internal/output/record"
)

// A keyedJoin gives each grid the claims that have its value of a key. Whether the key is sound is known
// only at the end of the input, so the records wait until then, and no row of a false score is ever written.
type keyedJoin struct {
	answers *answerFile
	out     output
	key     key
	// isChosen means that --join has named the key. Otherwise the first valid grid shows which it is.
	isChosen bool

	hasGrid bool // that grid has come, and the claims have been read
	claims  claimTable
	records heldRecords
	// joined counts the grids that have claims, and repeated those among them that are equal to an earlier one of the same value.
	joined, repeated int
	firstValue       string // of the grids
}

// newKeyedJoin takes the key of --join, or nil.
func newKeyedJoin(answers *answerFile, out output, chosen *key) *keyedJoin {
	j := &keyedJoin{answers: answers, out: out}
	j.claims.room, j.records.room = 32<<20, 4<<20 // claims are read in any order, which a file is slow at
	if chosen != nil {
		j.key, j.isChosen = *chosen, true
	}
	return j
}

const joinAdvice = "name the claims' key with --join FIELD, or --join FIELD=GRID_FIELD if the grids call it otherwise; " +
	"that may also be hash, source or index\nor add --in-order, if the nth claim is for the nth grid"

func noKey(answers *answerFile) error {
	return refuse(joinAdvice, "it is not clear which grid a claim is for: %s, and not just one id that the grids have too", answers.describe())
}

func (j *keyedJoin) fields() []string {
	if j.isChosen {
		return topNames(j.key.ofGrids)
	}
	return append(idNames(j.answers.names), "hash")
}

func (j *keyedJoin) add(r *record.Record) error {
	if !r.Answered() {
		return j.records.add(r, noGroup)
	}
	if !j.hasGrid {
		j.hasGrid = true
		if err := j.readClaims(r); err != nil {
			return err
		}
	}
	value := j.key.ofGrid(r)
	j.firstValue = cmp.Or(j.firstValue, value)
	number := j.claims.groupNumber(value)
	if number != noGroup {
		if err := j.count(&j.claims.groups[number], r, value); err != nil {
			return err
		}
	}
	return j.records.add(r, number)
}

// count notes that a valid grid is going to take claims of a group.
func (j *keyedJoin) count(g *group, r *record.Record, value string) error {
	hash := binary.LittleEndian.Uint64(r.Hash[:])
	if g.grids > 0 && g.hash != hash {
		return refuse(joinAdvice, "different grids have the %s %.60q, so it does not say which one a claim is for; the second is %s, and %s",
			j.key.ofGrids, value, record.Place(r.Source, r.Member, r.Index, ""), j.answers.describe())
	}
	if g.grids > 0 {
		j.repeated++
	}
	g.hash = hash
	g.grids++
	j.joined++
	return nil
}

func (j *keyedJoin) readClaims(first *record.Record) error {
	if !j.isChosen {
		var found bool
		if j.key, found = usualKey(j.answers.names, first); !found {
			return noKey(j.answers)
		}
	}
	for item, ok := j.answers.next(); ok; item, ok = j.answers.next() {
		c, err := j.answers.claimOf(item)
		if err != nil {
			return err
		}
		if value := j.key.ofClaim(item.Fields); value != "" {
			err = j.claims.add(storedClaim{Claim: c, place: item.Place, value: value})
		} else if c.Fault == "" && !c.isEmpty() {
			j.answers.report(fmt.Sprintf("%s: the claim has no %s, so no grid takes it", item.Place, j.key.ofClaims))
		}
		if err != nil {
			return err
		}
	}
	return j.claims.flush()
}

func (j *keyedJoin) finish(ctx context.Context) error {
	if j.hasGrid && j.joined == 0 {
		return j.joinsNothing()
	}
	if err := j.records.replay(ctx, j.deal); err != nil {
		return err
	}
	return j.claims.eachUntaken(func(c storedClaim) {
		j.answers.report(fmt.Sprintf("%s: the %s %.60q is unknown: no grid has it", c.place, j.key.ofClaims, c.value))
	})
}

func (j *keyedJoin) joinsNothing() error {
	why := fmt.Sprintf("the first claim has %.70q, and the first grid %.70q", j.claims.firstValue, j.firstValue)
	switch {
	case j.claims.firstValue == "":
		why = fmt.Sprintf("no claim has %.60q", j.key.ofClaims)
	case j.firstValue == "":
		why = fmt.Sprintf("no grid has %.60q", j.key.ofGrids)
	}
	return refuse(joinAdvice, "no claim is joined to a grid by %s, since %s; %s", j.key, why, j.answers.describe())
}

// deal gives a record its rows.
func (j *keyedJoin) deal(r *record.Record, number int) error {
	switch {
	case !r.Answered(): // its claims cannot be judged, but they have their grid
		if number = j.claims.groupNumber(j.key.ofGrid(r)); number != noGroup {
			j.claims.groups[number].isTaken = true
		}
		return j.out.unclaimed(r, "")
	case number == noGroup && j.key.ofGrid(r) == "":
		return j.out.unclaimed(r, "the grid has no "+j.key.ofGrids)
	case number == noGroup:
		return j.out.unclaimed(r, "")
	}
	g := &j.claims.groups[number]
	for sample := range g.nextShare() {
		c, err := j.claims.take(g)
		if err == nil {
			err = j.out.judged(r, c.Claim, sample)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *keyedJoin) close() {
	j.answers.stop()
	j.records.close()
	j.claims.close()
}

func (j *keyedJoin) String() string {
	if !j.hasGrid {
		return "not joined, since no grid is valid"
	}
	text := "joined by " + j.key.String()
	if j.key.orHash {
		text += ", or without one by hash"
	}
	if j.repeated > 0 {
		text += fmt.Sprintf("; %d of the grids repeat an earlier one, and share its claims", j.repeated)
	}
	return text
}
