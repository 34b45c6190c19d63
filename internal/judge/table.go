package judge

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/snakeq/snakeq/internal/base/wire"
)

// A claimTable has the claims of a file by their values of a key. They lie on
// a shelf, so that the memory for one depends neither on its route nor on its key.
type claimTable struct {
	shelf
	data []byte

	ends      []int64 // of each claim on the shelf
	following []int32 // leads from a claim to the next of its group, and from the last to the first
	groups    []group
	byValue   map[valueDigest]int32

	firstValue string
}

type valueDigest [16]byte

func digestOf(value string) valueDigest {
	sum := sha256.Sum256([]byte(value))
	return valueDigest(sum[:])
}

// A group is the claims that have one value.
type group struct {
	claims int32
	latest int32 // the one that was last added, or taken
	// grids counts the valid ones that have the value, and dealt those that have had their share. They all have this hash.
	grids, dealt int32
	hash         uint64
	isTaken      bool
}

// nextShare returns how many claims the group's next grid takes. Equal grids
// share them out evenly, and if there are too few for that, use them again.
func (g *group) nextShare() int {
	claims, grids, dealt := int(g.claims), int(g.grids), int(g.dealt)
	g.dealt++
	return max(1, (dealt+1)*claims/grids-dealt*claims/grids)
}

// A storedClaim has what a message needs to name it.
type storedClaim struct {
	Claim
	place, value string
}

func (t *claimTable) add(c storedClaim) error {
	if t.byValue == nil {
		t.byValue = map[valueDigest]int32{}
	}
	number, digest := int32(len(t.ends)), digestOf(c.value)
	t.following = append(t.following, number)
	if i, isKnown := t.byValue[digest]; isKnown {
		g := &t.groups[i]
		t.following[number], t.following[g.latest] = t.following[g.latest], number
		g.latest = number
		g.claims++
	} else {
		t.byValue[digest] = int32(len(t.groups))
		t.groups = append(t.groups, group{claims: 1, latest: number})
	}
	t.firstValue = cmp.Or(t.firstValue, c.value)
	t.data = c.append(t.data[:0])
	err := t.put(t.data)
	t.ends = append(t.ends, t.size)
	return err
}

// noGroup is the number for a value that no claim has.
const noGroup = -1

func (t *claimTable) groupNumber(value string) int {
	if i, isKnown := t.byValue[digestOf(value)]; isKnown {
		return int(i)
	}
	return noGroup
}

// take returns the next claim of a group, and after its last, the first again.
func (t *claimTable) take(g *group) (storedClaim, error) {
	g.latest, g.isTaken = t.following[g.latest], true
	var start int64
	if g.latest > 0 {
		start = t.ends[g.latest-1]
	}
	size := int(t.ends[g.latest] - start)
	t.data = slices.Grow(t.data[:0], size)[:size]
	if err := t.get(t.data, start); err != nil {
		return storedClaim{}, err
	}
	return decodeClaim(&wire.Decoder{Rest: t.data}), nil
}

// eachUntaken passes on the claims that no grid has taken.
func (t *claimTable) eachUntaken(see func(storedClaim)) error {
	for i := range t.groups {
		g := &t.groups[i]
		if g.isTaken {
			continue
		}
		for range g.claims {
			c, err := t.take(g)
			if err != nil {
				return err
			}
			see(c)
		}
	}
	return nil
}

func (c storedClaim) append(b []byte) []byte {
	const longestValue = 256 // a message shows less
	for _, text := range [...]string{c.place, c.value[:min(len(c.value), longestValue)], c.Route, c.Fault, c.Text} {
		b = wire.AppendBytes(b, text)
	}
	if c.Moves != nil {
		b = wire.AppendInt(b, *c.Moves)
	}
	return b
}

func decodeClaim(d *wire.Decoder) storedClaim {
	c := storedClaim{place: d.Text(), value: d.Text(), Claim: Claim{Route: d.Text(), Fault: d.Text(), Text: d.Text()}}
	if len(d.Rest) > 0 {
		c.Moves = new(d.Int())
	}
	return c
}
