package picture

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A pnm reads PBM, PGM and PPM images, plain or binary, one after another.
type pnm struct {
	in        *bufio.Reader
	ready     rowpack.Ready
	shader    shader
	bits, raw []byte
	row       rowpack.Row
}

// ReadPNM reads PBM, PGM and PPM images. In a PBM, black is a wall whatever the rules say.
func ReadPNM(in *bufio.Reader, ready rowpack.Ready, rules Rules, out rowpack.Sink) error {
	p := pnm{in: in, ready: ready, shader: shader{Rules: rules}}
	for image := 1; ; image++ {
		if _, err := p.peek(); errors.Is(err, io.EOF) {
			return nil
		}
		found, size, err := p.image()
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("image %d: the file ends inside a grid", image)
		case err != nil:
			return fmt.Errorf("image %d: %w", image, err)
		}
		if found.Err != nil {
			found.Err = fmt.Errorf("image %d: %w", image, found.Err)
		}
		// Anything but the next image after this one means that its header is wrong.
		if !p.pauses() {
			if c, end := p.peek(); end == nil && c != 'P' {
				return fmt.Errorf("image %d: there is more data than the header's %dx%d cells", image, size.rows, size.cols)
			}
		}
		if err := out(found); err != nil {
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

type pnmHeader struct {
	kind              byte // the digit after its P
	rows, cols, white int
}

func (p *pnm) header() (h pnmHeader, err error) {
	magic, err := p.in.Peek(2)
	if err != nil {
		return h, err
	}
	h.kind, h.white = magic[1], 1
	if magic[0] != 'P' || h.kind < '1' || h.kind > '6' {
		return h, fmt.Errorf("%q is not the mark of a PBM, PGM or PPM image", magic)
	}
	_, _ = p.in.Discard(2) // they are in the buffer
	for i, field := range [...]*int{&h.cols, &h.rows, &h.white} {
		if i == 2 && (h.kind == '1' || h.kind == '4') {
			break
		}
		if *field, err = p.number(); err != nil {
			return h, err
		}
	}
	if err := rowpack.CheckHeader(h.rows, h.cols); err != nil {
		return h, err
	} else if h.white < 1 || h.white > 0xffff {
		return h, fmt.Errorf("the lightest grey is %d, not from 1 to 65535", h.white)
	}
	if h.kind >= '4' {
		err = p.endHeader()
	}
	return h, err
}

func (p *pnm) image() (found rowpack.Found, h pnmHeader, err error) {
	if h, err = p.header(); err != nil {
		return found, h, err
	}
	if size := h.rows * rowpack.RowBytes(h.cols); h.kind == '4' && size <= p.in.Buffered() {
		bits, _ := p.in.Peek(size) // they are in the buffer, which spares a copy
		found.Grid, found.Err = grid.FromBits(h.rows, h.cols, bits)
		_, err = p.in.Discard(size)
		return found, h, err
	}
	p.bits = p.bits[:0]
	switch h.kind {
	case '1':
		err = p.plainBits(h)
	case '4':
		err = p.packed(h.rows * rowpack.RowBytes(h.cols))
	default:
		p.shader.reset(h.white, 1)
		for row := 0; row < h.rows && err == nil; row++ {
			err = p.readRow(h)
		}
		if err == nil {
			found = p.shader.finish(h.cols)
		}
		return found, h, err
	}
	found.Grid, found.Err = grid.FromBits(h.rows, h.cols, p.bits)
	return found, h, err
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

func (p *pnm) plainBits(h pnmHeader) error {
	for range h.rows {
		p.row.Reset()
		for range h.cols {
			c, err := p.peek()
			if err != nil {
				return err
			}
			if !rowpack.IsBit(c) {
				return fmt.Errorf("a pixel is %q, not 0 or 1", c)
			}
			_, _ = p.in.Discard(1) // peek saw it
			p.row.Push(c & 1)
		}
		p.bits = append(p.bits, p.row.Bits...)
	}
	return nil
}

func (p *pnm) readRow(h pnmHeader) (err error) {
	channels, width := 1, 1+min(h.white>>8, 1)
	if h.kind == '3' || h.kind == '6' {
		channels = 3
	}
	if size := h.cols * channels * width; h.kind >= '4' {
		p.raw = slices.Grow(p.raw[:0], size)[:size]
		if _, err := io.ReadFull(p.in, p.raw); err != nil {
			return err
		}
	}
	var pixel [3]int
	for col := range h.cols {
		for channel := range channels {
			value, at := &pixel[channel], col*channels+channel
			switch {
			case h.kind < '4':
				*value, err = p.number()
			case width == 1:
				*value = int(p.raw[at])
			default:
				*value = int(p.raw[2*at])<<8 | int(p.raw[2*at+1])
			}
			if err != nil {
				return err
			} else if *value > h.white {
				return fmt.Errorf("a pixel is %d, above the header's %d", *value, h.white)
			}
		}
		p.shader.add(pixel[0], pixel[channels/2], pixel[channels-1])
	}
	p.shader.endRow()
	return nil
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
