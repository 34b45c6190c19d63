// Package picture reads grids from images, in which dark is a wall.
package picture

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// A pnm reads PBM and PGM images, plain or binary, one after another.
type pnm struct {
	in        *bufio.Reader
	ready     rowpack.Ready
	threshold int
	bits, raw []byte
	row       rowpack.Row
}

// ReadPNM reads PBM and PGM images. Greys below the threshold are walls.
func ReadPNM(in *bufio.Reader, ready rowpack.Ready, threshold int, out rowpack.Sink) error {
	p := pnm{in: in, ready: ready, threshold: threshold}
	for image := 1; ; image++ {
		if _, err := p.peek(); errors.Is(err, io.EOF) {
			return nil
		}
		rows, cols, err := p.image()
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("image %d: the file ends inside a grid", image)
		case err != nil:
			return fmt.Errorf("image %d: %w", image, err)
		}
		g, err := grid.FromBits(rows, cols, p.bits)
		if err != nil {
			err = fmt.Errorf("image %d: %w", image, err)
		}
		// Anything but the next image after this one means that its header is wrong.
		if !p.pauses() {
			if c, end := p.peek(); end == nil && c != 'P' {
				return fmt.Errorf("image %d: there is more data than the header's %dx%d cells", image, rows, cols)
			}
		}
		if err := out(rowpack.Found{Grid: g, Err: err}); err != nil {
			return err
		}
	}
}

// pauses reports whether a stream falls silent after the white space that it has sent.
func (p *pnm) pauses() bool {
	for p.ready != nil && p.in.Buffered() > 0 {
		if next, _ := p.in.Peek(1); !isPNMSpace(next[0]) {
			return false
		}
		_, _ = p.in.Discard(1) // it is in the buffer
	}
	return p.ready != nil && !p.ready(rowpack.Pause)
}

// image reads one image into p.bits.
func (p *pnm) image() (rows, cols int, err error) {
	magic, err := p.in.Peek(2)
	if err != nil {
		return 0, 0, err
	}
	kind := magic[1]
	if magic[0] != 'P' || kind != '1' && kind != '2' && kind != '4' && kind != '5' {
		return 0, 0, fmt.Errorf("%q is not the mark of a PBM or PGM image", magic)
	}
	_, _ = p.in.Discard(2) // they are in the buffer
	header := []int{0, 0, 1}
	for i := range header {
		if i < 2 || kind == '2' || kind == '5' {
			if header[i], err = p.number(); err != nil {
				return 0, 0, err
			}
		}
	}
	cols, rows, white := header[0], header[1], header[2]
	if err := rowpack.CheckHeader(rows, cols); err != nil {
		return 0, 0, err
	} else if white < 1 || white > 0xffff {
		return 0, 0, fmt.Errorf("the lightest grey is %d, not from 1 to 65535", white)
	}
	if kind >= '4' {
		if err := p.endHeader(); err != nil {
			return 0, 0, err
		}
	}
	p.bits = p.bits[:0]
	if kind == '4' {
		return rows, cols, p.packed(rows * rowpack.RowBytes(cols))
	}
	for range rows {
		if err := p.readRow(kind, cols, white); err != nil {
			return 0, 0, err
		}
		p.bits = append(p.bits, p.row.Bits...)
	}
	return rows, cols, nil
}

// packed grows with the data, so that a header alone allocates little.
func (p *pnm) packed(size int) error {
	for len(p.bits) < size {
		have := len(p.bits)
		n := min(size-have, max(have, 1<<20))
		p.bits = slices.Grow(p.bits, n)[:have+n]
		if _, err := io.ReadFull(p.in, p.bits[have:]); err != nil {
			return err
		}
	}
	return nil
}

func (p *pnm) readRow(kind byte, cols, white int) (err error) {
	p.row.Reset()
	width := 1 + min(white>>8, 1)
	if kind == '5' {
		p.raw = slices.Grow(p.raw[:0], cols*width)[:cols*width]
		if _, err := io.ReadFull(p.in, p.raw); err != nil {
			return err
		}
	}
	for c := range cols {
		var grey int
		switch {
		case kind == '1':
			grey, err = p.bit()
		case kind == '2':
			grey, err = p.number()
		case width == 1:
			grey = int(p.raw[c])
		default:
			grey = int(p.raw[2*c])<<8 | int(p.raw[2*c+1])
		}
		if err != nil {
			return err
		} else if grey > white {
			return fmt.Errorf("a pixel is %d, above the header's %d", grey, white)
		}
		p.row.Push(darker(grey, white, p.threshold))
	}
	return nil
}

// darker returns 1 if grey, on a scale up to white, is below a threshold on a scale up to 255.
func darker(grey, white, threshold int) byte {
	if grey*255 < threshold*white {
		return 1
	}
	return 0
}

// peek passes white space and comments, and returns the next byte without taking it.
func (p *pnm) peek() (byte, error) {
	comment := false
	for range rowpack.MaxToken {
		c, err := p.in.ReadByte()
		if err != nil {
			return 0, err
		}
		comment = (comment || c == '#') && c != '\n' && c != '\r'
		if !comment && !isPNMSpace(c) {
			return c, p.in.UnreadByte()
		}
	}
	return 0, rowpack.Limit("spaces or a comment run on for more than 32 MB, over the limit")
}

func isPNMSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

// bit reads a plain PBM pixel as a grey: 1 is black.
func (p *pnm) bit() (int, error) {
	c, err := p.peek()
	if err == nil && !rowpack.IsBit(c) {
		return 0, fmt.Errorf("a pixel is %q, not 0 or 1", c)
	}
	_, _ = p.in.Discard(1) // peek saw it
	return int(^c & 1), err
}

func (p *pnm) number() (int, error) {
	if c, err := p.peek(); err != nil {
		return 0, err
	} else if !rowpack.IsDigit(c) {
		return 0, fmt.Errorf("%q stands where a number should", c)
	}
	n := 0
	for range 18 {
		c, err := p.in.ReadByte()
		if err != nil {
			return n, nil //nolint:nilerr // the number is whole; the next read repeats the error
		} else if !rowpack.IsDigit(c) {
			return n, p.in.UnreadByte()
		}
		n = n*10 + int(c-'0')
	}
	return 0, rowpack.Limit("a number is over the size limit")
}

// endHeader takes the one byte of white space between a header and binary pixels.
func (p *pnm) endHeader() error {
	c, err := p.in.ReadByte()
	if c == '#' {
		_, err = p.in.ReadSlice('\n')
	} else if err == nil && !isPNMSpace(c) {
		return fmt.Errorf("%q follows the header", c)
	}
	return err
}
