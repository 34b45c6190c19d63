package judge

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid/gridfile"
)

// Answers hands out the claims of a file: by a key that they share with the grids, and else in order.
type Answers struct {
	report func(problem string)
	ahead  []entry // that have been read, and are handed out in order
	next   func() (entry, bool)
	stop   func()

	keyed *claimTable // all claims, if the first has a key
	join  *join       // nil until the first grid has shown which key to join by
}

// ReadAnswers tells report of whatever is wrong with the file, now or later. None of it costs another
// grid its claim. It returns an error for a file whose records have their claims under another name.
func ReadAnswers(file io.Reader, report func(problem string)) (*Answers, error) {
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
		if len(e.keys) > 0 {
			a.keyed = newClaimTable(e.keys)
			for e, ok := a.take(); ok; e, ok = a.take() {
				a.keyed.add(e)
			}
			return a, a.refuseOtherNames(e.otherNames, a.keyed.hasClaim)
		}
		if e.Moves != nil || e.Route != "" || len(a.ahead) > mostUnreadable {
			return a, nil
		}
	}
	if len(a.ahead) == 0 {
		return a, nil
	}
	return a, a.refuseOtherNames(a.ahead[0].otherNames, slices.ContainsFunc(a.ahead, func(e entry) bool { return e.otherNames == nil }))
}

func (a *Answers) refuseOtherNames(names []string, hasClaim bool) error {
	if hasClaim || names == nil {
		return nil
	}
	a.stop()
	return fmt.Errorf("no record has moves or path, and the first has %.200q: give the claim's field one of those names", strings.Join(names, ","))
}

// KeyFields names the fields that For needs of the grids' records, for gridfile.Options.KeepFields.
func (a *Answers) KeyFields() string {
	if a.keyed == nil {
		return ""
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(a.keyed.names), func(name string) bool { return name == "id" }), ",")
}

func (a *Answers) take() (entry, bool) {
	if len(a.ahead) == 0 {
		return a.next()
	}
	e := a.ahead[0]
	a.ahead = a.ahead[1:]
	return e, true
}

// joinedTo heeds its record only the first time.
func (a *Answers) joinedTo(rec *gridfile.Record) *join {
	if a.join == nil {
		a.join = a.keyed.joinTo(rec, a.report)
	}
	return a.join
}

// For returns the claim for the next record of the input.
func (a *Answers) For(rec *gridfile.Record) Claim {
	if a.keyed != nil {
		return a.joinedTo(rec).claimFor(rec)
	}
	e, _ := a.take()
	if id := e.key("id"); id != "" && id != rec.ID {
		fault := fmt.Sprintf("%s: the claims are taken in order, since the first has no id, but this one has %.60q and its grid %.60q", e.place, id, rec.ID)
		a.report(fault)
		return Claim{Fault: fault}
	}
	return e.Claim
}

// Finish reports the claims that no grid has taken.
func (a *Answers) Finish() {
	defer a.stop()
	if a.keyed != nil {
		a.joinedTo(new(gridfile.Record)).finish()
	} else if e, ok := a.take(); ok {
		a.report(e.place + goOn)
	}
}

const goOn = ": the claims go on after the last grid, so they may be out of step"
