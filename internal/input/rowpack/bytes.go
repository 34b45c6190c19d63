package rowpack

import (
	"encoding/binary"
	"math/bits"
)

// AppendBytes packs a row that has a byte for each cell, and reports whether all are one of these two.
func AppendBytes(packed, row []byte, free, wall byte) (_ []byte, ok bool) {
	const ones = 0x0101010101010101
	// This moves the low bits of eight bytes into the top one, the first byte's highest.
	const gather = 0x8040201008040201
	var wrong uint64
	telling := bits.TrailingZeros8(free^wall) & 7 // a bit in which the two differ
	pack := func(eight uint64) byte {
		eight ^= ones * uint64(free)
		walls := eight >> telling & ones
		wrong |= eight ^ walls*uint64(free^wall)
		return byte(walls * gather >> 56)
	}
	whole := len(row) &^ 7
	for i := 0; i < whole; i += 8 {
		packed = append(packed, pack(binary.LittleEndian.Uint64(row[i:])))
	}
	switch {
	case whole == len(row):
	case whole > 0:
		packed = append(packed, pack(binary.LittleEndian.Uint64(row[len(row)-8:]))<<(-len(row)&7))
	default:
		padded := [8]byte{free, free, free, free, free, free, free, free}
		copy(padded[:], row)
		packed = append(packed, pack(binary.LittleEndian.Uint64(padded[:])))
	}
	return packed, wrong == 0
}
