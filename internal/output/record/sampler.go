package record

import (
	"bytes"
	"cmp"
	"container/heap"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid"
)

// A Sampler chooses different grids at random: those whose lots are lowest. A grid's lot is the SHA-256 of
// the seed and its hash, so the choice does not depend on the order, the format or the repeats of the input.
type Sampler struct {
	Size int // 0 means that there is no sample, and every row is written
	Seed uint64
	// PerRotations chooses Size solved grids for each number of rotations.
	PerRotations bool

	groups map[int]*draw // by rotations, or else one
	chosen map[grid.Hash]bool
}

type lot [sha256.Size]byte

type candidate struct {
	lot    lot
	record Record
}

// A draw is a heap of the lowest lots so far, with the highest of them on top.
type draw []*candidate

func (d *draw) Len() int           { return len(*d) }
func (d *draw) Less(i, j int) bool { return bytes.Compare((*d)[i].lot[:], (*d)[j].lot[:]) > 0 }
func (d *draw) Swap(i, j int)      { (*d)[i], (*d)[j] = (*d)[j], (*d)[i] }
func (d *draw) Push(c any)         { *d = append(*d, c.(*candidate)) }
func (d *draw) Pop() any {
	last := (*d)[len(*d)-1]
	*d = (*d)[:len(*d)-1]
	return last
}

// Add takes the records in order, and keeps a copy of each for as long as it is among the chosen.
func (s *Sampler) Add(r *Record) {
	rotations, isSolved := r.Rotations()
	if !r.Answered() || s.PerRotations && !isSolved {
		return
	}
	if !s.PerRotations {
		rotations = 0
	}
	if s.groups == nil {
		s.groups, s.chosen = map[int]*draw{}, map[grid.Hash]bool{}
	}
	d := s.groups[rotations]
	if d == nil {
		d = new(draw)
		s.groups[rotations] = d
	}
	own := s.lotOf(&r.Hash)
	isFull := d.Len() == s.Size
	if isFull && bytes.Compare(own[:], (*d)[0].lot[:]) >= 0 || s.chosen[r.Hash] {
		return
	}
	if isFull {
		delete(s.chosen, heap.Pop(d).(*candidate).record.Hash)
	}
	heap.Push(d, &candidate{own, r.detached()})
	s.chosen[r.Hash] = true
}

func (s *Sampler) lotOf(h *grid.Hash) lot {
	var text [8 + len(h)]byte
	binary.BigEndian.PutUint64(text[:], s.Seed)
	copy(text[8:], h[:])
	return sha256.Sum256(text[:])
}

// detached returns a copy that shares no memory with the page that the record was read in.
func (r *Record) detached() Record {
	own := *r
	own.Row = new(*r.Row)
	own.ID, own.Path = strings.Clone(r.ID), strings.Clone(r.Path)
	if r.Input == nil {
		return own
	}
	input := *r.Input
	input.ID, input.Grid, input.Fields = own.ID, cloneGrid(input.Grid), slices.Clone(input.Fields)
	if input.Given != nil {
		input.Given = new(cloneGrid(*input.Given))
	}
	for i := range input.Fields {
		f := &input.Fields[i]
		f.JSON, f.Stored = bytes.Clone(f.JSON), bytes.Clone(f.Stored)
	}
	own.Input = &input
	return own
}

func cloneGrid(g grid.Grid) grid.Grid {
	clone, _ := grid.FromPBM(bytes.Clone(g.PBM())) // they are the bytes of a grid
	return clone
}

// Records returns the chosen ones, in input order.
func (s *Sampler) Records() []*Record {
	records := make([]*Record, 0, len(s.chosen))
	for _, d := range s.groups {
		for _, c := range *d {
			records = append(records, &c.record)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.Number, b.Number) })
	return records
}

// A Share is how many grids a sample has of one number of rotations.
type Share struct{ Rotations, Grids int }

// Shares returns one for each number of rotations that a grid has, and for the first few that none has although a
// span with an upper end asks for them. Without PerRotations, or without a grid, there is one share of all.
func (s *Sampler) Shares(asked Span) []Share {
	grids := map[int]int{}
	for rotations, d := range s.groups {
		grids[rotations] = d.Len()
	}
	const mostLacking = 20
	if s.PerRotations && asked.IsGiven() && asked.Max != noUpperEnd {
		// Rotations come in pairs.
		for n := asked.Min + asked.Min%2; n <= asked.Max && len(grids) < len(s.groups)+mostLacking; n += 2 {
			if s.groups[n] == nil {
				grids[n] = 0
			}
		}
	}
	if len(grids) == 0 {
		return []Share{{Rotations: asked.Min}}
	}
	var shares []Share
	for _, n := range slices.Sorted(maps.Keys(grids)) {
		shares = append(shares, Share{n, grids[n]})
	}
	return shares
}
