package parquet

import (
	"encoding/binary"
	"math"
)

// runs reads Parquet's mix of repeated and bit-packed numbers, a few at a time. parquet-go
// decodes a whole page at once: that is 50 MB for a usual page of cells, and 8 GB for a run that claims it.
type runs[T byte | uint32] struct {
	data  []byte
	width uint // in bits

	repeats int // of value, in the current run
	value   T
	groups  int // of eight packed numbers, in the current run
	group   [8]T
	spare   []T // of group
}

// packedRuns reads data that is all packed, without the headers of runs.
func packedRuns[T byte | uint32](data []byte, width uint) runs[T] {
	return runs[T]{data: data, width: width, groups: math.MaxInt}
}

// read fills dst, or reports false.
func (r *runs[T]) read(dst []T) bool {
	for len(dst) > 0 {
		switch {
		case len(r.spare) > 0:
			n := copy(dst, r.spare)
			dst, r.spare = dst[n:], r.spare[n:]
		case r.repeats > 0:
			n := min(r.repeats, len(dst))
			fill(dst[:n], r.value)
			dst, r.repeats = dst[n:], r.repeats-n
		case len(r.data) == 0 && (r.groups == 0 || r.width > 0):
			return false
		case r.groups > 0 && len(dst) >= len(r.group) && len(r.data) >= int(r.width):
			r.unpack((*[8]T)(dst))
			dst = dst[len(r.group):]
		case r.groups > 0:
			r.spare = r.group[:r.unpack(&r.group)]
		case !r.startRun():
			return false
		}
	}
	return true
}

func fill[T byte | uint32](dst []T, value T) {
	if value == 0 {
		clear(dst)
		return
	}
	dst[0] = value
	for done := 1; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

func (r *runs[T]) startRun() bool {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header > math.MaxUint32 {
		return false
	}
	r.data = r.data[n:]
	if header&1 == 1 {
		r.groups = int(header >> 1)
		return true
	}
	size := int(r.width+7) / 8
	if len(r.data) < size {
		return false
	}
	var value [4]byte
	copy(value[:], r.data[:size])
	r.repeats, r.value, r.data = int(header>>1), T(binary.LittleEndian.Uint32(value[:])), r.data[size:]
	return true
}

// unpack returns how many numbers the data still had. Some writers cut the last group short.
func (r *runs[T]) unpack(group *[8]T) int {
	width, mask := r.width&63, uint64(1)<<(r.width&63)-1
	r.groups--
	if width <= 8 && len(r.data) >= 8 {
		bits := binary.LittleEndian.Uint64(r.data)
		for i := range group {
			group[i], bits = T(bits&mask), bits>>width
		}
		r.data = r.data[width:]
		return len(group)
	}
	var padded [32 + 8]byte
	n := copy(padded[:width], r.data)
	r.data = r.data[n:]
	for i := range group {
		at := uint(i) * width
		group[i] = T(binary.LittleEndian.Uint64(padded[at/8:]) >> (at % 8) & mask)
	}
	if n < int(width) {
		return n * 8 / int(width)
	}
	return len(group)
}
