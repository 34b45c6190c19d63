package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
)

// A claimTable holds all claims of a file, with their values of the keys that the first has.
type claimTable struct {
	names    []string
	values   [][]string // for each name, by claim
	claims   []kept
	hasClaim bool // some record has a field for one
}

// A kept is a claim in little memory.
type kept struct {
	place                       string
	text                        string // its route, or its fault
	moves                       int32
	hasMoves, isFault, isRecord bool
}

func newClaimTable(keys []key) *claimTable {
	t := &claimTable{values: make([][]string, len(keys))}
	for _, k := range keys {
		t.names = append(t.names, k.name)
	}
	return t
}

func (t *claimTable) add(e entry) {
	k := kept{place: e.place, text: cmp.Or(e.Fault, e.Route), hasMoves: e.Moves != nil, isFault: e.Fault != "", isRecord: e.isRecord}
	if k.hasMoves {
		k.moves = int32(*e.Moves)
	}
	t.claims, t.hasClaim = append(t.claims, k), t.hasClaim || e.isRecord && e.otherNames == nil
	for i, name := range t.names {
		t.values[i] = append(t.values[i], e.key(name))
	}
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

// A join gives the nth grid with some value of a key the nth claim that has it. Those without a value are matched in order.
type join struct {
	claims []kept
	report func(problem string)
	// These name the key in the claims and in the grids' records. They are empty if there is none to join by.
	claimKey, gridKey string
	values            []string
	// unused has the first claim of each value that no grid has taken, or none. following leads from a claim to the next of its value.
	unused    map[string]int32
	following []int32
	isTaken   []bool
}

const none = -1

func (t *claimTable) newJoin(claimKey, gridKey string, report func(string)) *join {
	j := &join{claims: t.claims, report: report, claimKey: claimKey, gridKey: gridKey, unused: map[string]int32{}}
	if i := slices.Index(t.names, claimKey); i >= 0 {
		j.values = t.values[i]
	} else {
		j.values = make([]string, len(t.claims))
	}
	j.following, j.isTaken = make([]int32, len(t.claims)), make([]bool, len(t.claims))
	for i, value := range slices.Backward(j.values) {
		if value == "" && claimKey != "" && !t.claims[i].isRecord {
			j.isTaken[i] = true // a damaged line, which may have had a key
			continue
		}
		j.following[i] = none
		if next, has := j.unused[value]; has {
			j.following[i] = next
		}
		j.unused[value] = int32(i)
	}
	return j
}

// namesAGrid is for the keys that surely say which grid a claim is for, unlike the id of a request or a run.
var namesAGrid = regexp.MustCompile(`^(id|qid|(task|custom|problem|question|sample|example|instance|case|item|grid|maze)[_ -]?id)$`)

// joinTo chooses the key by the first grid. Best is one whose value some claim has, and then the one that tells most claims apart.
// The grids' key has the same name, or else is their id.
func (t *claimTable) joinTo(first *gridfile.Record, report func(string)) *join {
	var best *join
	var bestScore []int
	for _, name := range t.names {
		gridKey := name
		if keyOf(first, name) == "" {
			gridKey = "id"
		}
		j, value := t.newJoin(name, gridKey, report), keyOf(first, gridKey)
		_, isClaimed := j.unused[value]
		isClaimed = isClaimed && value != ""
		isShared := gridKey == name && (value != "" || name == "id")
		if !isShared && (value == "" || !namesAGrid.MatchString(name) && (!isClaimed || name == "index")) {
			continue
		}
		score := []int{count(isClaimed && len(j.unused) > 1), count(isShared && value != ""), len(j.unused), count(name == "id")}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = j, score
		}
	}
	if best != nil {
		return best
	}
	if i := slices.IndexFunc(t.names, namesAGrid.MatchString); i >= 0 {
		report(fmt.Sprintf("the claims have %s, but the first grid has neither that nor an id, so they are taken in order", t.names[i]))
	}
	return t.newJoin("", "", report)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func keyOf(rec *gridfile.Record, name string) string {
	if name == "id" {
		return rec.ID
	}
	if i := slices.IndexFunc(rec.Fields, func(f field.Field) bool { return isNamed(&f, name) }); i >= 0 && name != "" {
		return string(field.Unquote(rec.Fields[i].JSON))
	}
	return ""
}

func (j *join) claimFor(rec *gridfile.Record) Claim {
	value := keyOf(rec, j.gridKey)
	i, isKnown := j.unused[value]
	switch hasClaim := isKnown && i != none; {
	case value == "" && !hasClaim && j.claimKey != "":
		return Claim{Fault: fmt.Sprintf("the answers have %ss, and this grid has none", j.claimKey)}
	case !isKnown:
		return Claim{}
	case !hasClaim && value != "":
		j.report(fmt.Sprintf("the %s %.60q belongs to more grids than claims, and its nth claim counts for its nth grid", j.claimKey, value))
		fallthrough
	case !hasClaim:
		return Claim{}
	}
	j.unused[value], j.isTaken[i] = j.following[i], true
	if j.following[i] != none && value != "" {
		j.report(fmt.Sprintf("%s: the %s %.60q has come before, and its nth claim counts for its nth grid", j.claims[j.following[i]].place, j.claimKey, value))
	}
	return j.claims[i].claim()
}

// finish reports the claims that no grid has taken.
func (j *join) finish() {
	isUsed := map[string]bool{}
	for i, value := range j.values {
		switch {
		case j.isTaken[i] && j.following[i] != none:
			isUsed[value] = true
		case j.isTaken[i]:
		case j.claimKey == "":
			j.report(j.claims[i].place + goOn)
			return
		case value == "":
			j.report(fmt.Sprintf("%s: the claim has no %s, and no grid without one is left for it", j.claims[i].place, j.claimKey))
		case !isUsed[value]:
			j.report(fmt.Sprintf("the %s %.60q is unknown: no grid has it", j.claimKey, value))
		}
	}
}
