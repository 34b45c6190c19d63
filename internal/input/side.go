package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// A Side is what another file says of a file. The zero value says nothing.
type Side struct {
	// Answers are those of a judge's .out or .ans, one for each grid of its .in.
	Answers []int
	// Threshold and Negate are those of a ROS map's YAML.
	Threshold int
	Negate    bool
}

// IsZero reports whether the side says nothing.
func (s Side) IsZero() bool { return s.Answers == nil && s.Threshold == 0 && !s.Negate }

const maxSideFile = 1 << 20

func isAnswerFile(name string) bool { return hasEnding(name, ".out", ".ans") }

func isYAML(name string) bool { return hasEnding(name, ".yaml", ".yml") }

func hasEnding(name string, endings ...string) bool {
	return slices.Contains(endings, lastEnding(name))
}

// A neighbour is one of some files that may describe each other.
type neighbour struct {
	name string // with slashes
	size int64
	open func() (io.ReadCloser, error) // nil if it is to describe no other

	// pairUp sets these.
	isSide     bool         // it only describes another
	describers []*neighbour // of this one
	picture    string       // that a map names
	side       Side         // of a map

	// readSides sets these.
	sides []Side // it is to be read with each of these
	err   error  // of a file that describes it, or its own if it is a map without its picture
}

func mayDescribe(name string) bool { return isAnswerFile(name) || isYAML(name) }

// maxAnswerFiles bounds those that are compared for one input. Only an archive that repeats a name has more than two.
const maxAnswerFiles = 8

// pairUp finds the files that describe others. It reads the maps, but no answers, since all of those might not fit in memory.
func pairUp(files []*neighbour) {
	if !slices.ContainsFunc(files, func(f *neighbour) bool { return mayDescribe(f.name) }) {
		return
	}
	inParallel(files, func(f *neighbour) bool { return f.open != nil && isYAML(f.name) && f.size <= maxSideFile }, (*neighbour).readYAML)
	describers := map[string][]*neighbour{} // by the name of each file
	for _, f := range files {
		describers[path.Clean(f.name)] = nil
	}
	for _, f := range files {
		if f.isSide {
			f.describePicture(describers)
		} else if f.open != nil && isAnswerFile(f.name) {
			f.describeInput(describers)
		}
	}
	for _, f := range files {
		f.describers = describers[path.Clean(f.name)]
	}
}

// inParallel reads some of the files, which may lie far away.
func inParallel(files []*neighbour, isWanted func(*neighbour) bool, read func(*neighbour)) {
	var reading errgroup.Group
	reading.SetLimit(16)
	for _, f := range files {
		if isWanted(f) {
			reading.Go(func() error {
				return fault.Catch(func() error {
					read(f)
					return nil
				})
			})
		}
	}
	fault.Rethrow(reading.Wait())
}

func (f *neighbour) describeInput(describers map[string][]*neighbour) {
	stem := strings.TrimSuffix(path.Clean(f.name), path.Ext(f.name))
	for _, name := range []string{stem + ".in", stem + ".IN"} {
		others, exists := describers[name]
		f.isSide = f.isSide || exists
		if exists && len(others) < maxAnswerFiles {
			describers[name] = append(others, f)
		}
	}
}

var errNoPicture = errors.New("the picture that this map names is not beside it")

func (f *neighbour) describePicture(describers map[string][]*neighbour) {
	name := path.Join(path.Dir(f.name), f.picture)
	others, exists := describers[name]
	isSame := func(other *neighbour) bool {
		return (other.err == nil) == (f.err == nil) && reflect.DeepEqual(other.side, f.side)
	}
	if !exists {
		f.isSide, f.err = false, cmp.Or(f.err, errNoPicture)
	} else if !slices.ContainsFunc(others, isSame) {
		describers[name] = append(others, f)
	}
}

// readSides reads what the describers say of the file.
func (f *neighbour) readSides() {
	for _, other := range f.describers {
		side, err := other.side, other.err
		if isAnswerFile(other.name) {
			side, err = other.readAnswers()
		}
		f.err = cmp.Or(f.err, err)
		switch {
		case slices.ContainsFunc(f.sides, func(s Side) bool { return reflect.DeepEqual(s, side) }):
		case isAnswerFile(other.name) && len(f.sides) > 0:
			f.err = cmp.Or(f.err, errors.New("the .out and the .ans beside it differ: leave one out with --exclude"))
		default:
			f.sides = append(f.sides, side)
		}
	}
}

func (f *neighbour) read() ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, maxSideFile+1))
}

func (f *neighbour) readAnswers() (side Side, _ error) {
	data, err := f.read()
	if err != nil {
		return side, err
	}
	if side.Answers, err = parseAnswers(data); err != nil {
		return side, fmt.Errorf("%s: %w", path.Base(f.name), err)
	}
	return side, nil
}

func (f *neighbour) readYAML() {
	data, err := f.read()
	if err != nil {
		f.isSide, f.err = true, err
	} else if err := f.readMap(data); err != nil {
		f.err = fmt.Errorf("%s: %w", path.Base(f.name), err)
	}
}

var caseNumber = rowpack.Pattern(`^(?i:case) #?\d+:`)

// parseAnswers takes one integer to a line, up to the first line that is something else, such as a route.
func parseAnswers(data []byte) (answers []int, _ error) {
	if len(data) > maxSideFile {
		return nil, errors.New("the file of answers is over the size limit of 1 MB")
	}
	in, _ := toUTF8(bufio.NewReaderSize(bytes.NewReader(data), headSize), data[:min(len(data), 4)])
	text, _ := io.ReadAll(in) // memory cannot fail
	for line := range bytes.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		n, ok := rowpack.Integer(caseNumber().ReplaceAll(line, nil))
		if !ok {
			break
		}
		answers = append(answers, n)
	}
	if answers == nil {
		return nil, errors.New("the file of answers does not begin with an integer; --exclude leaves it out")
	}
	return answers, nil
}

var pictureKey = rowpack.Pattern(`(?m)^\W*image\W*:`)

// readMap reads the YAML of a ROS map, and leaves any other alone.
func (f *neighbour) readMap(data []byte) error {
	if !pictureKey().Match(data) || !bytes.Contains(data, []byte("free_thresh")) {
		return nil
	}
	var m struct {
		Image, Negate, Mode string
		FreeThresh          float64 `yaml:"free_thresh"`
	}
	f.isSide = true
	if err := yaml.Unmarshal(data, &m); err != nil {
		return fmt.Errorf("the map cannot be read: %w", err)
	}
	f.picture = strings.Clone(m.Image[:min(len(m.Image), maxMemberName)])
	f.side.Negate = slices.Contains([]string{"1", "true"}, strings.ToLower(m.Negate))
	switch {
	case !f.side.Negate && !slices.Contains([]string{"", "0", "false"}, strings.ToLower(m.Negate)):
		return errors.New("negate is not 0 or 1")
	case !(m.FreeThresh > 0 && m.FreeThresh <= 1):
		return errors.New("free_thresh is not above 0 and at most 1")
	case m.Mode == "raw":
		return errors.New("a map of the mode raw is not read by its YAML: name the picture, and give --free 0")
	}
	// A pixel is free if its darkness, from 0 to 1, is below free_thresh.
	f.side.Threshold = min(int(math.Floor(255*(1-m.FreeThresh)+1e-9))+1, 255)
	return nil
}

// sidesOrNone returns what the file is to be read with, once for each.
func (f *neighbour) sidesOrNone() []Side {
	if len(f.sides) == 0 || f.err != nil {
		return []Side{{}}
	}
	return f.sides
}
