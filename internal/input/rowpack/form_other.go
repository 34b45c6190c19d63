//go:build !amd64 || purego

package rowpack

func packRows(dst, src []byte, most int, f *Form) int { return packRowsGo(dst, src, most, f) }
