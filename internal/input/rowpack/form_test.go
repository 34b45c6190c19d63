package rowpack

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestKernelsAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var f Form
	for range 50000 {
		f.Set(1+rng.IntN(100), []string{"", ",", " ", ", "}[rng.IntN(4)], []string{"", "]", "],[", "], ["}[rng.IntN(4)])
		var src []byte
		want := make([]Row, 1+rng.IntN(4))
		for r := range want {
			for range f.cols {
				cell := byte(rng.IntN(2))
				want[r].Push(cell)
				src = append(append(src, '0'+cell), f.sep...)
			}
			src = append(src[:len(src)-len(f.sep)], f.end...)
		}
		good := len(want)
		if at := rng.IntN(2 * len(src)); at < len(src) {
			src[at], good = src[at]^(2<<rng.IntN(7)), at/f.Length
		}
		for range Slack {
			src = append(src, byte(rng.Uint32()))
		}
		for name, kernel := range map[string]func(dst, src []byte, most int, f *Form) int{"chosen": packRows, "Go": packRowsGo} {
			bits := make([]byte, len(want)*(f.groups+1))
			if rows := kernel(bits, src, len(want), &f); rows != good {
				t.Fatalf("the %s kernel took %d rows of %q, want %d", name, rows, src, good)
			}
			for r := range good {
				got := bits[r*(f.groups+1):][:f.groups+1]
				if got[f.groups] &= 0xff << (-f.cols & 7); !bytes.Equal(got, want[r].Bits) {
					t.Fatalf("the %s kernel packed row %d of %q as %x", name, r, src, got)
				}
			}
		}
	}
}
