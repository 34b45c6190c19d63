package gridfile

import (
	"encoding/binary"
	"slices"
)

// A rowForm describes a row of single digits parted by one separator, such as
// "0,1,0", "0, 1, 0" or "010". Such a row is checked and packed eight cells at a
// time, by comparing each group of eight with a template.
type rowForm struct {
	want     [slack]byte // a group of zeros, with its separators
	care     [slack]byte // the bits of a group that must equal want
	lastCare [slack]byte // the same for the last group, which ends on its last digit
	step     int         // bytes in a group
	groups   int         // groups before the last
	pick     uint32      // which bytes of a group are digits
	gather   [3]uint64   // for each word of a group, the factor that moves its digits to the top byte

	cols   int
	sep    string
	length int
}

// slack is how many bytes past a row may be loaded, though never used.
const slack = 32

// set prepares the form for a separator of at most two bytes.
func (f *rowForm) set(cols int, sep string) {
	if f.cols == cols && f.sep == sep {
		return
	}
	stride := 1 + len(sep)
	*f = rowForm{step: 8 * stride, groups: (cols - 1) / 8, cols: cols, sep: sep, length: cols*stride - len(sep)}
	for i := range f.step {
		if i%stride != 0 {
			f.want[i], f.care[i] = sep[i%stride-1], 0xff
			continue
		}
		f.want[i], f.care[i] = '0', 0xfe
		f.pick |= 1 << i
		f.gather[i/8] |= 1 << (63 - i/stride - i%8*8)
	}
	copy(f.lastCare[:], f.care[:f.length-f.groups*f.step])
}

// appendRow packs the row that text begins with. It reports false if the row has
// another form, or if text lacks spare capacity. Padding bits are left undefined.
func (f *rowForm) appendRow(bits, text []byte) ([]byte, bool) {
	if len(text) < f.length || cap(text) < f.length+slack {
		return bits, false
	}
	n := len(bits)
	grown := slices.Grow(bits, f.groups+1)[:n+f.groups+1]
	if !packRow(grown[n:], text[:f.length+slack], f) {
		return bits, false
	}
	return grown, true
}

// packRowGo is the portable twin of the assembly kernel.
func packRowGo(dst, src []byte, f *rowForm) bool {
	var bad uint64
	care := &f.care
	for g := range dst {
		if g == f.groups {
			care = &f.lastCare
		}
		var cells uint64
		for i, group := 0, (*[slack]byte)(src[g*f.step:]); i < f.step && i < 24; i += 8 {
			diff := binary.LittleEndian.Uint64(group[i:]) ^ binary.LittleEndian.Uint64(f.want[i:])
			bad |= diff & binary.LittleEndian.Uint64(care[i:])
			cells += diff &^ binary.LittleEndian.Uint64(f.care[i:]) * f.gather[i/8]
		}
		dst[g] = byte(cells >> 56)
	}
	return bad == 0
}
