package rowpack

import (
	"encoding/binary"
	"slices"
)

// A Form describes a row of single digits parted by one separator, such as
// "0,1,0", "0, 1, 0" or "010", and what follows it. Such rows are checked and
// packed eight cells at a time, by comparing each group of eight with a template.
type Form struct {
	group, last template
	step        int       // bytes in a group
	groups      int       // groups before the last
	Length      int       // bytes in a row, with its end
	pick        uint32    // which bytes of a group are digits
	gather      [4]uint64 // for each word of a group, the factor that moves its digits to the top byte

	cols     int
	sep, end string
}

// A template is a group of zeros, and the bits in which a text must equal it.
type template struct{ want, care [Slack]byte }

// Slack is how many bytes past a row may be loaded, though never used.
const Slack = 32

// Set prepares the form for a separator of at most two bytes, and an end of at most four.
func (f *Form) Set(cols int, sep, end string) {
	if f.cols == cols && f.sep == sep && f.end == end {
		return
	}
	stride := 1 + len(sep)
	*f = Form{step: 8 * stride, groups: (cols - 1) / 8, Length: cols*stride - len(sep) + len(end), cols: cols, sep: sep, end: end}
	for i := range f.step {
		if i%stride != 0 {
			f.group.want[i], f.group.care[i] = sep[i%stride-1], 0xff
			continue
		}
		f.group.want[i], f.group.care[i] = '0', 0xfe
		f.pick |= 1 << i
		f.gather[i/8] |= 1 << (63 - i/stride - i%8*8)
	}
	cells := f.Length - len(end) - f.groups*f.step
	copy(f.last.want[copy(f.last.want[:cells], f.group.want[:]):], end)
	copy(f.last.care[copy(f.last.care[:cells], f.group.care[:]):], "\xff\xff\xff\xff"[:len(end)])
}

// AppendRows packs up to most rows from the start of text, for as long as they
// have the form, and returns how many. It takes none unless text has slack in
// its capacity. Padding bits are left undefined.
func (f *Form) AppendRows(bits, text []byte, most int) ([]byte, int) {
	if most*f.Length > len(text) {
		most = len(text) / f.Length
	}
	if most == 0 || cap(text) < most*f.Length+Slack {
		return bits, 0
	}
	have, size := len(bits), most*(f.groups+1)
	bits = slices.Grow(bits, size)
	rows := packRows(bits[have:have+size], text[:most*f.Length+Slack], most, f)
	return bits[:have+rows*(f.groups+1)], rows
}

// packRowsGo is the portable twin of the assembly kernel.
func packRowsGo(dst, src []byte, most int, f *Form) int {
	load := binary.LittleEndian.Uint64
	for row := range most {
		var bad uint64
		t, size := &f.group, f.step
		for g := range f.groups + 1 {
			if g == f.groups {
				t, size = &f.last, f.Length-g*f.step
			}
			var cells uint64
			for i, text := 0, (*[Slack]byte)(src[row*f.Length+g*f.step:]); i < size && i <= Slack-8; i += 8 {
				diff := load(text[i:]) ^ load(t.want[i:])
				bad |= diff & load(t.care[i:])
				cells += diff &^ load(f.group.care[i:]) * f.gather[i/8]
			}
			dst[row*(f.groups+1)+g] = byte(cells >> 56)
		}
		if bad != 0 {
			return row
		}
	}
	return most
}
