//go:build !purego

package gridfile

import "golang.org/x/sys/cpu"

//go:generate go run -C ../../internal/asmgen . -out ../../grid/gridfile/rowform_amd64.s

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

func packRow(dst, src []byte, f *rowForm) bool {
	if hasAVX2 {
		return packRowAVX2(&dst[0], &src[0], &f.want, &f.care, &f.lastCare, f.step, f.groups, f.pick)
	}
	return packRowGo(dst, src, f)
}

//go:noescape
func packRowAVX2(dst, src *byte, want, care, lastCare *[32]byte, step, groups int, pick uint32) bool
