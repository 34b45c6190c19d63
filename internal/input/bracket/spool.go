package bracket

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"math"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/rowpack"
	"github.com/snakeq/snakeq/internal/storage"
)

// A spool keeps the items of a large object in a temporary file, until the fields that follow them have been read.
type spool struct {
	file    *storage.Temporary
	buffer  *bufio.Writer
	encoder *gob.Encoder
	first   int // the number of its first item
	count   int
	shares  []share // the innermost first
}

// A spooled is an item as the file has it.
type spooled struct {
	ID, Fault, Path string
	Expected        []int // none or one
	PBM             []byte
	Marks           rowpack.Marks
	Fields          []spooledField
	Line            int

	IsVoid, IsListed, IsLikeGrid, HasOtherNumber bool
}

type spooledField struct {
	Name, Fault  string
	JSON, Stored []byte
	KeepsGrid    bool
}

func newSpool(first int) (*spool, error) {
	file, err := storage.CreateTemporary("")
	if err != nil {
		return nil, err
	}
	s := &spool{file: file, buffer: bufio.NewWriterSize(file, 1<<20), first: first}
	s.encoder = gob.NewEncoder(s.buffer)
	return s, nil
}

func (s *spool) add(it *item) error {
	stored := spooled{
		ID: it.ID, Fault: it.fault, Path: it.path, PBM: it.Grid.PBM(), Marks: it.Marks, Line: it.line,
		IsVoid: it.isVoid, IsListed: it.isListed, IsLikeGrid: it.IsLikeGrid, HasOtherNumber: it.HasOtherNumber,
	}
	if it.Expected != nil {
		stored.Expected = []int{*it.Expected}
	}
	for _, f := range it.Fields {
		stored.Fields = append(stored.Fields, spooledField{
			Name: f.Name, Fault: f.Fault, JSON: f.JSON, Stored: f.Stored, KeepsGrid: f.KeepsGrid,
		})
	}
	s.count++
	return s.encoder.Encode(&stored)
}

// replay passes the items to use, each with its shares, and deletes the file.
func (s *spool) replay(use func(*item) error) error {
	defer s.file.Close()
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 1<<20))
	for number := s.first; number < s.first+s.count; number++ {
		var stored spooled
		if err := decoder.Decode(&stored); err != nil {
			return fmt.Errorf("%w: %w", storage.ErrTemporaryFile, err)
		}
		it := stored.item()
		for _, share := range s.shares {
			if share.from <= number && number < share.to {
				it.isVoid = it.isVoid || share.isVoid
				it.take(share.fields)
			}
		}
		if err := use(&it); err != nil {
			return err
		}
	}
	return nil
}

func (s *spooled) item() item {
	it := item{line: s.Line, fault: s.Fault, path: s.Path, isVoid: s.IsVoid, isListed: s.IsListed}
	it.Found = rowpack.Found{ID: s.ID, Marks: s.Marks, IsLikeGrid: s.IsLikeGrid, HasOtherNumber: s.HasOtherNumber}
	it.Grid, _ = grid.FromPBM(s.PBM) // without bytes, it is zero
	if len(s.Expected) > 0 {
		it.Expected = &s.Expected[0]
	}
	for _, f := range s.Fields {
		kept := field.Field{Name: f.Name, Fault: f.Fault, JSON: f.JSON, KeepsGrid: f.KeepsGrid}
		if f.Stored != nil {
			kept = badGridText(kept)
		}
		it.Fields = append(it.Fields, kept)
	}
	return it
}
