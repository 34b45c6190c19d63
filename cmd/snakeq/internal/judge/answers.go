package judge

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
)

// Answers hands out the claims of a file: by id if its first record has one, and else in order.
type Answers struct {
	report func(problem string)
	byID   map[string]kept // nil if they are handed out in order
	ahead  []entry
	next   func() (entry, bool)
	stop   func()
}

// A kept is a claim in little memory.
type kept struct {
	text                      string // its route, or its fault
	moves, number             int32
	hasMoves, isFault, isUsed bool
}

func keep(c Claim, number int) kept {
	k := kept{text: cmp.Or(c.Fault, c.Route), number: int32(number), hasMoves: c.Moves != nil, isFault: c.Fault != ""}
	if k.hasMoves {
		k.moves = int32(*c.Moves)
	}
	return k
}

func (k kept) claim() Claim {
	switch {
	case k.isFault:
		return Claim{Fault: k.text}
	case k.hasMoves:
		return Claim{Moves: new(int(k.moves)), Route: k.text}
	}
	return Claim{Route: k.text}
}

// ReadAnswers tells report of whatever is wrong with the file, now or later. None of it costs another grid its claim.
func ReadAnswers(file io.Reader, report func(problem string)) *Answers {
	a := &Answers{report: report}
	a.next, a.stop = iter.Pull(func(yield func(entry) bool) {
		err := readEntries(file, func(e entry) bool {
			if e.Fault != "" {
				report(e.place + ": " + e.Fault)
			}
			return yield(e)
		})
		if err != nil {
			report(err.Error() + "; the rest of the file is given up")
		}
	})
	// Damaged lines may come first, and do not tell.
	const mostUnreadable = 1000
	for e, ok := a.next(); ok; e, ok = a.next() {
		a.ahead = append(a.ahead, e)
		if e.id != "" {
			a.index()
		}
		if e.isRecord || e.Moves != nil || e.Route != "" || len(a.ahead) > mostUnreadable {
			break
		}
	}
	return a
}

func (a *Answers) take() (entry, bool) {
	if len(a.ahead) == 0 {
		return a.next()
	}
	e := a.ahead[0]
	a.ahead = a.ahead[1:]
	return e, true
}

func (a *Answers) index() {
	a.byID = map[string]kept{}
	for e, ok := a.take(); ok; e, ok = a.take() {
		switch _, isKnown := a.byID[e.id]; {
		case e.id == "" && e.Fault == "" && e.Claim != Claim{}:
			a.report(e.place + ": the claim has no id, as the first one has")
		case e.id == "":
		case isKnown:
			a.report(fmt.Sprintf("%s: the id %.60q has come before, and its first claim counts", e.place, e.id))
		default:
			a.byID[e.id] = keep(e.Claim, len(a.byID))
		}
	}
}

// For returns the claim for the next record of the input.
func (a *Answers) For(id string) Claim {
	if a.byID == nil {
		e, _ := a.take()
		return e.Claim
	}
	k, isKnown := a.byID[id]
	switch {
	case id == "":
		return Claim{Fault: "the answers have ids, and this grid has none"}
	case !isKnown:
		return Claim{}
	case k.isUsed:
		a.report(fmt.Sprintf("the id %.60q belongs to several grids, and its claim counts for each", id))
	}
	k.isUsed = true
	a.byID[id] = k
	return k.claim()
}

// Finish reports the claims that no grid has taken.
func (a *Answers) Finish() {
	defer a.stop()
	maps.DeleteFunc(a.byID, func(_ string, k kept) bool { return k.isUsed })
	for _, id := range slices.SortedFunc(maps.Keys(a.byID), func(x, y string) int { return cmp.Compare(a.byID[x].number, a.byID[y].number) }) {
		a.report(fmt.Sprintf("the id %.60q is unknown: no grid has it", id))
	}
	if e, ok := a.take(); ok {
		a.report(e.place + ": the claims go on after the last grid, so they may be out of step")
	}
}
