package reader

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// runs reads Parquet's mix of repeated and bit-packed numbers, a few at a time. parquet-go decodes a whole page at
// once: that is 50 MB for a usual page of cells, and 8 GB for a run that claims it. A copy reads on by itself.
type runs struct {
	data  []byte
	width int // in bits
	next  int // the byte at which the next run begins

	// These are of the current run.
	left     int
	isPacked bool
	at       int    // the bit of the next packed number
	value    uint32 // that is repeated
}

// wordBits is how many bits can be loaded or stored at once, at any offset.
const wordBits = 56

// packedBits reads data that is all packed, without the headers of runs.
func packedBits(data []byte) runs {
	return runs{data: data, width: 1, next: len(data), left: 8 * len(data), isPacked: true}
}

// wordAt returns the bits from an offset on, the first one lowest.
func wordAt(data []byte, bit int) uint64 {
	if rest := data[bit>>3:]; len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) >> (bit & 7)
	}
	var padded [8]byte
	copy(padded[:], data[bit>>3:])
	return binary.LittleEndian.Uint64(padded[:]) >> (bit & 7)
}

// hasMore starts the next run if the current one has ended.
func (r *runs) hasMore() bool { return r.left > 0 || r.startRun() }

func (r *runs) startRun() bool {
	for r.left == 0 {
		header, n := binary.Uvarint(r.data[r.next:])
		if n <= 0 || header > math.MaxUint32 {
			return false
		}
		start, count := r.next+n, int(header>>1)
		if r.isPacked = header&1 == 1; r.isPacked {
			r.left, r.at, r.next = 8*count, 8*start, start+count*r.width
			if r.next > len(r.data) { // some writers cut the last group short
				r.left, r.next = 8*(len(r.data)-start)/r.width, len(r.data)
			}
			continue
		}
		size := (r.width + 7) / 8
		if start+size > len(r.data) {
			return false
		}
		r.left, r.value, r.next = count, uint32(wordAt(r.data, 8*start)&(1<<(8*size)-1)), start+size
	}
	return true
}

func (r *runs) advance(n int) { r.left, r.at = r.left-n, r.at+n*r.width }

// skip reports false if there are fewer numbers.
func (r *runs) skip(count int) bool {
	for count > 0 && r.hasMore() {
		n := min(r.left, count)
		r.advance(n)
		count -= n
	}
	return count == 0
}

// readRuns fills dst, or reports false.
func readRuns[T byte | uint32](r *runs, dst []T) bool {
	for len(dst) > 0 && r.hasMore() {
		n := min(r.left, len(dst))
		if r.isPacked {
			unpack(dst[:n], r.data, r.at, r.width)
		} else {
			fill(dst[:n], T(r.value))
		}
		r.advance(n)
		dst = dst[n:]
	}
	return len(dst) == 0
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

func unpack[T byte | uint32](dst []T, data []byte, at, width int) {
	mask := uint64(1)<<width - 1
	for ; len(dst) >= 8 && 8*width <= wordBits; dst, at = dst[8:], at+8*width {
		word := wordAt(data, at)
		for i := range dst[:8] {
			dst[i], word = T(word&mask), word>>(width&63)
		}
	}
	for i := range dst {
		dst[i] = T(wordAt(data, at+i*width) & mask)
	}
}

// takeSame passes the next levels for as long as they are this one, but no more than most. It returns how many.
func (r *runs) takeSame(level byte, most int) (count int) {
	for count < most && r.hasMore() {
		n := min(r.left, most-count)
		same := n
		if r.isPacked {
			n = min(n, wordBits/8) // a level has at most 8 bits
			word, mask := wordAt(r.data, r.at), uint64(1)<<(r.width&63)-1
			for same = 0; same < n && byte(word&mask) == level; same++ {
				word >>= r.width & 63
			}
		} else if r.value != uint32(level) {
			break
		}
		r.advance(same)
		if count += same; same < n {
			break
		}
	}
	return count
}

// readBits takes numbers of one bit, and puts them into dst, the first one lowest. dst needs 8 bytes more than they take.
func (r *runs) readBits(dst []byte, count int) bool {
	var last uint64 // the byte that is being filled
	for done := 0; done < count; {
		if !r.hasMore() || !r.isPacked && r.value > 1 {
			return false
		}
		n, word := min(r.left, count-done, wordBits), -uint64(r.value)
		if r.isPacked {
			word = wordAt(r.data, r.at)
		}
		word = last | word&(1<<(n&63)-1)<<(done&7)
		binary.LittleEndian.PutUint64(dst[done>>3:], word)
		last = word >> ((done&7 + n) &^ 7 & 63)
		r.left, r.at, done = r.left-n, r.at+n, done+n
	}
	return true
}

func levelRuns(data []byte, highest int) runs {
	return runs{data: data, width: bits.Len(uint(highest))}
}
