package grid_test

import (
	"strings"
	"testing"

	"github.com/snakeq/snakeq/grid"
)

func TestHashIsSHA256OfPBM(t *testing.T) {
	g, err := grid.FromCells([][]int{{0, 0, 1}, {1, 0, 0}})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(g.PBM()); got != "P4\n3 2\n\x20\x80" {
		t.Errorf("PBM = %q", got)
	}
	const want = "e80ee59e911476031f030c7aa2d8086e99fc1759536e2ac2fdadb486703f5385" // from sha256sum
	if h, err := grid.ParseHash(want); err != nil || h != g.Hash() || h.String() != want {
		t.Errorf("hash = %s, parsed %s, %v", g.Hash(), h, err)
	}
	padded, err := grid.FromBits(2, 3, []byte{0x3f, 0x9f})
	if err != nil || padded.Hash() != g.Hash() {
		t.Errorf("padding changed the hash: %q, %v", padded.PBM(), err)
	}
	if !g.Wall(0, 2) || g.Wall(1, 2) || !g.Wall(2, 0) || !g.Wall(0, -1) {
		t.Error("Wall disagrees with the cells")
	}
}

func TestFromCellsNamesTheFault(t *testing.T) {
	for want, cells := range map[string][][]int{
		"0x0 grid is smaller":   nil,
		"1x2 grid is smaller":   {{0, 0}},
		"row 2 has 1 cells":     {{0, 0}, {0}},
		"row 2, cell 1 holds 7": {{0, 0}, {7, 0}},
		"over the size limit":   {make([]int, grid.MaxSide+1), nil},
	} {
		if _, err := grid.FromCells(cells); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzFromPBM(f *testing.F) {
	for _, s := range []string{"P4\n3 2\n\x20\x80", "P4\n3 2\n\x21\x80", "P4\n03 2\n\x20\x80", "P4\n3\n2\n\x20\x80", "3 2\n\x20\x80", ""} {
		f.Add([]byte(s))
	}
	f.Fuzz(func(t *testing.T, pbm []byte) {
		g, err := grid.FromPBM(pbm)
		if err != nil {
			return
		}
		again, err := grid.FromBits(g.Rows(), g.Cols(), pbm[len(pbm)-g.Rows()*((g.Cols()+7)/8):])
		if err != nil || again.Hash() != g.Hash() {
			t.Fatalf("%q was accepted, but its canonical form is %q (%v)", pbm, again.PBM(), err)
		}
	})
}
