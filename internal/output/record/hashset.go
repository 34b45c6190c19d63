package record

import (
	"encoding/binary"

	"github.com/snakeq/snakeq/grid"
)

// A HashSet has the hashes of grids, in about 18 bytes for each, which is half of what a map takes. The zero value is empty.
//
// It keeps 103 bits of a hash, which two grids do not share by chance. The first byte chooses one of many
// small tables, so that growing never needs much memory twice.
type HashSet struct {
	tables []hashTable
	count  int
}

// A hashTable has open addresses: a hash lies in the first free slot from the one that its first word points to.
type hashTable struct {
	slots []hashSlot
	used  int
}

// A hashSlot is zero while it is free.
type hashSlot [3]uint32

func slotOf(h *grid.Hash) hashSlot {
	word := binary.LittleEndian.Uint32
	return hashSlot{word(h[1:]), word(h[5:]), word(h[9:]) | 1}
}

// Len returns the number of hashes.
func (s *HashSet) Len() int { return s.count }

// Has reports whether a hash has been added.
func (s *HashSet) Has(h *grid.Hash) bool {
	if s.count == 0 || s.tables[h[0]].used == 0 {
		return false
	}
	return *s.tables[h[0]].find(slotOf(h)) != hashSlot{}
}

// Add adds a hash, and reports whether it is new.
func (s *HashSet) Add(h *grid.Hash) bool {
	if s.tables == nil {
		s.tables = make([]hashTable, 256)
	}
	t, wanted := &s.tables[h[0]], slotOf(h)
	if 5*t.used >= 4*len(t.slots) {
		t.grow()
	}
	slot := t.find(wanted)
	if *slot == wanted {
		return false
	}
	*slot = wanted
	t.used++
	s.count++
	return true
}

// find returns the slot that has a hash, or else the free one where it belongs.
func (t *hashTable) find(wanted hashSlot) *hashSlot {
	i := int(uint64(wanted[0]) * uint64(len(t.slots)) >> 32)
	for t.slots[i] != wanted && t.slots[i] != (hashSlot{}) {
		if i++; i == len(t.slots) {
			i = 0
		}
	}
	return &t.slots[i]
}

func (t *hashTable) grow() {
	old := t.slots
	t.slots = make([]hashSlot, len(old)*4/3+8)
	for _, slot := range old {
		if slot != (hashSlot{}) {
			*t.find(slot) = slot
		}
	}
}
