//go:build !amd64 || purego

package gridfile

func packRows(dst, src []byte, most int, f *rowForm) int { return packRowsGo(dst, src, most, f) }
