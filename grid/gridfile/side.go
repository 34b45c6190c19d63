package gridfile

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

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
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
	return slices.Contains(endings, strings.ToLower(path.Ext(name)))
}

// A neighbour is one of some files that may describe each other.
type neighbour struct {
	name string // with slashes
	size int64
	open func() (io.ReadCloser, error) // nil if it is to describe no other

	// pairUp sets these.
	isSide bool   // it only describes another
	sides  []Side // it is to be read with each of these
	err    error  // of a file that describes it, or its own if it is a map without its picture

	picture string // that a map names
	side    Side
}

// pairUp reads the files that describe others.
func pairUp(files []*neighbour) {
	if !slices.ContainsFunc(files, func(f *neighbour) bool { return isAnswerFile(f.name) || isYAML(f.name) }) {
		return
	}
	byName := map[string][]*neighbour{}
	for _, f := range files {
		byName[path.Clean(f.name)] = append(byName[path.Clean(f.name)], f)
	}
	inputOf := func(f *neighbour) []*neighbour {
		stem := strings.TrimSuffix(path.Clean(f.name), path.Ext(f.name))
		return slices.Concat(byName[stem+".in"], byName[stem+".IN"])
	}
	var reading errgroup.Group
	reading.SetLimit(16) // they may lie far away
	for _, f := range files {
		if f.open != nil && (isAnswerFile(f.name) && len(inputOf(f)) > 0 || isYAML(f.name) && f.size <= maxSideFile) {
			reading.Go(f.read)
		}
	}
	_ = reading.Wait() // each file has its own error

	for _, f := range files {
		described := byName[path.Join(path.Dir(f.name), f.picture)]
		if isAnswerFile(f.name) {
			described = inputOf(f)
		}
		if f.isSide {
			f.describe(described)
		}
	}
}

func (f *neighbour) describe(files []*neighbour) {
	if len(files) == 0 {
		f.isSide = false
		f.err = cmp.Or(f.err, errNoPicture)
	}
	for _, other := range files {
		other.err = cmp.Or(other.err, f.err)
		isSame := func(s Side) bool { return reflect.DeepEqual(s, f.side) }
		if isAnswerFile(f.name) && len(other.sides) > 0 && !isSame(other.sides[0]) {
			other.err = cmp.Or(other.err, errors.New("the .out and the .ans beside it differ: leave one out with --exclude"))
		} else if !slices.ContainsFunc(other.sides, isSame) {
			other.sides = append(other.sides, f.side)
		}
	}
}

var errNoPicture = errors.New("the picture that this map names is not beside it")

func (f *neighbour) read() error {
	var data []byte
	r, err := f.open()
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, maxSideFile+1))
		r.Close()
	}
	switch {
	case err != nil:
		f.isSide, f.err = true, err
	case isAnswerFile(f.name):
		f.isSide = true
		f.side.Answers, err = parseAnswers(data)
	default:
		err = f.readMap(data)
	}
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", path.Base(f.name), err)
	}
	return nil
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
	f.picture = m.Image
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
