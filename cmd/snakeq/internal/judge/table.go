package judge

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// A claimTable has the claims of a file by their values of a key. They lie in a
// temporary file, so that the memory for one depends neither on its route nor on its key.
type claimTable struct {
	file   *storage.Temporary
	writer *bufio.Writer
	buf    []byte

	ends      []int64 // of each claim in the file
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

func newClaimTable() (*claimTable, error) {
	file, err := storage.CreateTemporary("")
	if err != nil {
		return nil, err
	}
	return &claimTable{file: file, writer: bufio.NewWriterSize(file, 64<<10), byValue: map[valueDigest]int32{}}, nil
}

func (t *claimTable) add(c storedClaim) error {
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
	n, err := t.writer.WriteString(c.encode())
	t.ends = append(t.ends, t.start(number)+int64(n))
	return err
}

func (t *claimTable) start(number int32) int64 {
	if number == 0 {
		return 0
	}
	return t.ends[number-1]
}

// flush follows the last add.
func (t *claimTable) flush() error { return t.writer.Flush() }

// group returns nil if no claim has the value.
func (t *claimTable) group(value string) *group {
	if i, isKnown := t.byValue[digestOf(value)]; isKnown {
		return &t.groups[i]
	}
	return nil
}

// take returns the next claim of a group, and after its last, the first again.
func (t *claimTable) take(g *group) (storedClaim, error) {
	g.latest, g.isTaken = t.following[g.latest], true
	start := t.start(g.latest)
	t.buf = append(t.buf[:0], make([]byte, t.ends[g.latest]-start)...)
	if _, err := t.file.ReadAt(t.buf, start); err != nil {
		return storedClaim{}, fmt.Errorf("reading a temporary file: %w", err)
	}
	return decodeClaim(string(t.buf)), nil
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

func (t *claimTable) close() { t.file.Close() }

// encode gives each part a line. Only the last may have line ends of its own.
func (c storedClaim) encode() string {
	moves := ""
	if c.Moves != nil {
		moves = strconv.Itoa(*c.Moves)
	}
	const longestValue = 64
	return strings.Join([]string{c.place, record.Excerpt(c.value, longestValue), moves, c.Route, record.Clean(c.Fault), c.Text}, "\n")
}

func decodeClaim(text string) storedClaim {
	parts := strings.SplitN(text, "\n", 6)
	c := storedClaim{place: parts[0], value: parts[1], Claim: Claim{Route: parts[3], Fault: parts[4], Text: parts[5]}}
	if moves, err := strconv.Atoi(parts[2]); err == nil {
		c.Moves = &moves
	}
	return c
}
