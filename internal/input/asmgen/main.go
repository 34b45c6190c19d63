// Command asmgen writes the AVX2 twin of rowpack's packRowsGo. It is a module of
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

	b.TEXT("packRowsAVX2", attr.NOSPLIT,
		"func(dst, src *byte, want, care, lastWant, lastCare *[32]byte, step, groups, length, most int, pick uint32) int")
	load := func(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }
	vector := func(name string) reg.VecVirtual {
		v := b.YMM()
		b.VMOVDQU(op.Mem{Base: load(name)}, v)
		return v
	}
	dst, row, step, groups, length, most := load("dst"), load("src"), load("step"), load("groups"), load("length"), load("most")
	want, care, lastWant, lastCare := vector("want"), vector("care"), vector("lastWant"), vector("lastCare")
	pick := b.Load(b.Param("pick"), b.GP32())
	table, rows, src, left, bad := b.GP64(), b.GP64(), b.GP64(), b.GP64(), b.YMM()
	b.LEAQ(reversed, table)
	b.XORQ(rows, rows)
	b.VPXOR(bad, bad, bad)

	group := func(want, care reg.VecVirtual) {
		diff, wrong, cells := b.YMM(), b.YMM(), b.GP64()
		b.VPXOR(op.Mem{Base: src}, want, diff)
		b.VPAND(diff, care, wrong)
		b.VPOR(wrong, bad, bad)
		b.VPSLLW(op.Imm(7), diff, diff)
		b.VPMOVMSKB(diff, cells.As32())
		b.PEXTL(pick, cells.As32(), cells.As32())
		b.MOVBLZX(op.Mem{Base: table, Index: cells, Scale: 1}, cells.As32())
		b.MOVB(cells.As8(), op.Mem{Base: dst})
		b.INCQ(dst)
	}
	b.Label("row")
	b.MOVQ(row, src)
	b.MOVQ(groups, left)
	b.TESTQ(left, left)
	b.JZ(op.LabelRef("last"))
	b.Label("group")
	group(want, care)
	b.ADDQ(step, src)
	b.DECQ(left)
	b.JNZ(op.LabelRef("group"))
	b.Label("last")
	group(lastWant, lastCare)
	b.VPTEST(bad, bad)
	b.JNZ(op.LabelRef("done"))
	b.ADDQ(length, row)
	b.INCQ(rows)
	b.CMPQ(rows, most)
	b.JL(op.LabelRef("row"))

	b.Label("done")
	b.VZEROUPPER()
	b.Store(rows, b.ReturnIndex(0))
	b.RET()
	b.Generate()
}
