package input

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/npy"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// An .npz is a table by columns: one array has the grids, and the others have their fields.

// maxArrays bounds the fields, which are read side by side.
const maxArrays = 1000

var errManyArrays = rowpack.Limit("the file has more than 1000 arrays, over the limit for keeping them: choose some with --fields")

func isNPZ(archive *zip.Reader, e entry) bool {
	isOther := func(f *zip.File) bool { return path.Ext(f.Name) != ".npy" || strings.Contains(f.Name, "/") }
	return extension(e.name) != ".zip" && len(archive.File) > 0 && !slices.ContainsFunc(archive.File, isOther)
}

// An array is a member of an .npz.
type array struct {
	file *zip.File
	name string
	kind keyed.Kind
	// stack has its dimensions before those of a grid. isMatrix also holds if its header cannot be read, so that its reader says why.
	stack    []int
	isMatrix bool
}

func (s *reading) arrayOf(f *zip.File) array {
	a := array{file: f, name: strings.TrimSuffix(f.Name, ".npy"), isMatrix: true}
	a.kind = s.rules.KindOf([]byte(a.name))
	if column, closer, err := openArray(f); err == nil {
		a.stack, a.isMatrix = column.Stack()
		closer.Close()
	}
	return a
}

func openArray(f *zip.File) (*npy.Column, io.Closer, error) {
	in, err := f.Open()
	if err != nil {
		return nil, nil, err
	}
	column, err := npy.OpenColumn(in)
	if err != nil {
		in.Close()
		return nil, nil, err
	}
	return column, in, nil
}

func (s *reading) readNPZ(files []*zip.File, e entry) error {
	var grids, others []array
	best := keyed.Other
	for _, f := range files {
		a, place := s.arrayOf(f), s.memberPlace(e, f.Name)
		isRead, _ := s.chooses(place, e.included)
		isGrids := a.isMatrix && isRead && !a.kind.IsLabel() && (s.opts.Key == "" || a.kind == keyed.Grid)
		switch {
		case s.excludes(place):
			s.skip(s.nameOf(memberName(e, f.Name)))
		case !isGrids || a.kind < best:
			others = append(others, a)
		case a.kind > best:
			others, grids, best = append(others, grids...), []array{a}, a.kind
		default:
			grids = append(grids, a)
		}
	}
	if len(grids) > 1 && (best != keyed.Other || mayBeOneTable(grids, others)) {
		return errors.New(keyed.Several(grids[0].name, grids[1].name))
	}
	if len(grids) == 0 {
		for _, a := range others {
			s.skip(s.nameOf(memberName(e, a.file.Name)))
		}
	}
	for _, a := range grids {
		if err := s.readTable(a, others, e); s.ended(err) {
			return cmp.Or(err, s.failure)
		}
	}
	return nil
}

// mayBeOneTable reports whether some arrays of matrices may be columns of the same records, such as puzzles and their solutions.
// The names that numpy.savez gives to its arguments say nothing of the kind.
func mayBeOneTable(grids, others []array) bool {
	if slices.ContainsFunc(others, func(a array) bool { return a.kind.IsLabel() }) {
		return true
	}
	isSeen := map[string]bool{}
	for _, a := range grids {
		stack := fmt.Sprint(a.stack)
		if isSeen[stack] && len(a.stack) > 0 && !strings.HasPrefix(a.name, "arr_") {
			return true
		}
		isSeen[stack] = true
	}
	return false
}

// A column gives each record a value of an array.
type column struct {
	array
	*npy.Column
	shape  []int        // of a value
	shared *field.Field // the value of every record, if the array does not have one for each
}

// readTable reads an array of grids, with the others as its fields.
func (s *reading) readTable(grids array, others []array, archive entry) error {
	e := memberEntry(archive, grids.file.Name)
	others = slices.DeleteFunc(slices.Clone(others), func(a array) bool { return !a.kind.IsLabel() && !s.rules.Keeps(a.name) })
	if len(others) > maxArrays {
		return s.endEntry(e, s.index, errManyArrays)
	}
	var columns []*column
	for _, a := range others {
		values, closer, err := openArray(a.file)
		if err != nil {
			return s.endEntry(e, s.index, fmt.Errorf("the array %.60q: %w", a.name, err))
		}
		defer closer.Close()
		c, err := newColumn(a, values, grids.stack)
		if err != nil {
			return s.endEntry(e, s.index, err)
		}
		columns = append(columns, c)
	}
	e.complete = func(found *rowpack.Found) error { return s.addColumns(found, grids.name, columns) }
	in, err := grids.file.Open()
	if err != nil {
		return s.endEntry(e, s.index, err)
	}
	defer in.Close()
	return s.readEntry(in, e)
}

func newColumn(a array, values *npy.Column, stack []int) (*column, error) {
	c := &column{array: a, Column: values, shape: values.Shape}
	isForEach := len(c.shape) >= len(stack) && slices.Equal(c.shape[:len(stack)], stack)
	if isForEach {
		c.shape = c.shape[len(stack):]
	}
	if a.kind.IsLabel() && !slices.ContainsFunc(c.shape, func(n int) bool { return n != 1 }) {
		c.shape = nil // a list of one number is that number
	}
	if isForEach {
		return c, nil
	}
	if a.kind.IsLabel() {
		return nil, fmt.Errorf("the array %.60q has the shape %v, and so no value for each of %v grids; --exclude leaves it out",
			a.name, values.Shape, stack)
	}
	whole, err := c.Next(a.name, c.shape)
	c.shared = &whole
	return c, err
}

// addColumns gives the next grid its labels and its fields.
func (s *reading) addColumns(found *rowpack.Found, gridName string, columns []*column) (err error) {
	var labels keyed.Labels
	if s.opts.KeepFields != "" && len(columns) > 0 {
		found.Fields = append(make([]field.Field, 0, 1+len(columns)), field.Field{Name: gridName, JSON: field.Grid})
	}
	for _, c := range columns {
		var f field.Field
		if c.shared != nil {
			f = *c.shared
		} else if f, err = c.Next(c.name, c.shape); err != nil {
			return err
		}
		if f.Fault != "" && c.kind.IsLabel() && found.Err == nil {
			found.Err = fmt.Errorf("%.60q %s", c.name, f.Fault)
		}
		if c.kind.IsLabel() && f.Fault == "" {
			labels.Set(c.kind, field.Unquote(f.JSON))
		}
		if found.Fields != nil {
			found.Fields = append(found.Fields, f)
		}
	}
	labels.Label(found)
	return nil
}
