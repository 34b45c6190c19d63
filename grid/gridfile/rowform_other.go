//go:build !amd64 || purego

package gridfile

func packRow(dst, src []byte, f *rowForm) bool { return packRowGo(dst, src, f) }
