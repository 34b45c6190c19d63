package judge

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
)

// Answers hands out the claims of a file: by id if its first claim has one, and else in order.
type Answers struct {
	report func(problem string)
	byID   map[string]kept // nil if they are handed out in order
	ahead  []entry         // that have been read, and are handed out in order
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
			break
		}
		if e.Moves != nil || e.Route != "" || len(a.ahead) > mostUnreadable {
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
	var withoutID []entry // they are for the grids that have none
	defer func() { a.ahead = withoutID }()
	for e, ok := a.take(); ok; e, ok = a.take() {
		switch _, isKnown := a.byID[e.id]; {
		case e.id == "" && e.isRecord:
			withoutID = append(withoutID, e)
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
	if a.byID == nil || id == "" {
		return a.nextInOrder(id)
	}
	k, isKnown := a.byID[id]
	switch {
	case !isKnown:
		return Claim{}
	case k.isUsed:
		a.report(fmt.Sprintf("the id %.60q belongs to several grids, and its claim counts for each", id))
	}
	k.isUsed = true
	a.byID[id] = k
	return k.claim()
}

func (a *Answers) nextInOrder(id string) Claim {
	switch e, ok := a.take(); {
	case !ok && a.byID != nil:
		return Claim{Fault: "the answers have ids, and this grid has none"}
	case e.id != "" && e.id != id:
		fault := fmt.Sprintf("%s: the claims are taken in order, since the first has no id, but this one has %.60q and its grid %.60q", e.place, e.id, id)
		a.report(fault)
		return Claim{Fault: fault}
	default:
		return e.Claim
	}
}

// Finish reports the claims that no grid has taken.
func (a *Answers) Finish() {
	defer a.stop()
	maps.DeleteFunc(a.byID, func(_ string, k kept) bool { return k.isUsed })
	for _, id := range slices.SortedFunc(maps.Keys(a.byID), func(x, y string) int { return cmp.Compare(a.byID[x].number, a.byID[y].number) }) {
		a.report(fmt.Sprintf("the id %.60q is unknown: no grid has it", id))
	}
	if e, ok := a.take(); ok && a.byID != nil {
		a.report(e.place + ": the claim has no id, and no grid without one is left for it")
	} else if ok {
		a.report(e.place + ": the claims go on after the last grid, so they may be out of step")
	}
}
