// Command asmgen writes the AVX2 twin of gridfile's packRowGo. It is a module of
// its own, so that avo is no dependency of snakeq.
package main

import (
	"encoding/binary"
	"math/bits"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	b.ConstraintExpr("!purego")

	// The first cell arrives in the lowest bit, and PBM wants it in the highest.
	reversed := b.GLOBL("reversed", attr.RODATA|attr.NOPTR)
	for i := 0; i < 256; i += 8 {
		var word [8]byte
		for j := range word {
			word[j] = bits.Reverse8(uint8(i + j))
		}
		b.DATA(i, op.U64(binary.LittleEndian.Uint64(word[:])))
	}

	b.TEXT("packRowAVX2", attr.NOSPLIT, "func(dst, src *byte, want, care, lastCare *[32]byte, step, groups int, pick uint32) bool")
	load := func(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }
	vector := func(name string) reg.VecVirtual {
		v := b.YMM()
		b.VMOVDQU(op.Mem{Base: load(name)}, v)
		return v
	}
	dst, src, step, groups := load("dst"), load("src"), load("step"), load("groups")
	want, care, lastCare := vector("want"), vector("care"), vector("lastCare")
	pick := b.Load(b.Param("pick"), b.GP32())
	table, bad := b.GP64(), b.YMM()
	b.LEAQ(reversed, table)
	b.VPXOR(bad, bad, bad)

	group := func(care reg.VecVirtual) {
		diff, wrong, cells := b.YMM(), b.YMM(), b.GP64()
		b.VPXOR(op.Mem{Base: src}, want, diff)
		b.VPAND(diff, care, wrong)
		b.VPOR(wrong, bad, bad)
		b.VPSLLW(op.Imm(7), diff, diff)
		b.VPMOVMSKB(diff, cells.As32())
		b.PEXTL(pick, cells.As32(), cells.As32())
		b.MOVBLZX(op.Mem{Base: table, Index: cells, Scale: 1}, cells.As32())
		b.MOVB(cells.As8(), op.Mem{Base: dst})
	}
	b.TESTQ(groups, groups)
	b.JZ(op.LabelRef("last"))
	b.Label("loop")
	group(care)
	b.ADDQ(step, src)
	b.INCQ(dst)
	b.DECQ(groups)
	b.JNZ(op.LabelRef("loop"))
	b.Label("last")
	group(lastCare)

	ok := b.GP8()
	b.VPTEST(bad, bad)
	b.SETEQ(ok)
	b.VZEROUPPER()
	b.Store(ok, b.ReturnIndex(0))
	b.RET()
	b.Generate()
}
