package npy

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

func (a *npyArray) gridSize() int64 { return int64(a.rows) * int64(a.cols) * int64(a.width) }

// IsStack reports whether a file is one stack in C order and nothing else, so that it can be read by index.
func IsStack(head []byte, size int64, rules Rules) bool {
	a := npyArray{Rules: rules, in: bufio.NewReader(bytes.NewReader(head))}
	return a.readHeader() == nil && !a.fortran && a.count > 1 && size == a.headerSize+int64(a.count)*a.gridSize()
}

// ReadRange reads the grids of a stack that follow its header by start bytes or more, but by less than end.
func ReadRange(file io.ReaderAt, start, end int64, rules Rules, out rowpack.Sink) error {
	a := npyArray{Rules: rules, in: bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))}
	if err := a.readHeader(); err != nil {
		return err
	}
	if a.fortran {
		return errors.New("an array in Fortran order cannot be read in ranges")
	}
	size := a.gridSize()
	indexAt := func(offset int64) int64 { return min((offset+size-1)/size, int64(a.count)) }
	from, to := indexAt(start), indexAt(end)
	a.in = bufio.NewReaderSize(io.NewSectionReader(file, a.headerSize+from*size, (to-from)*size), 64<<10)
	return a.readGrids(int(from), int(to), out)
}
