//go:build !purego

package rowpack

import "golang.org/x/sys/cpu"

//go:generate go run -C ../asmgen . -out ../rowpack/form_amd64.s

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

func packRows(dst, src []byte, most int, f *Form) int {
	if hasAVX2 {
		return packRowsAVX2(&dst[0], &src[0], &f.group.want, &f.group.care, &f.last.want, &f.last.care, f.step, f.groups, f.Length, most, f.pick)
	}
	return packRowsGo(dst, src, most, f)
}

//go:noescape
func packRowsAVX2(dst, src *byte, want, care, lastWant, lastCare *[32]byte, step, groups, length, most int, pick uint32) int
