package task

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/base/wire"
	"github.com/snakeq/snakeq/internal/input"
	"github.com/snakeq/snakeq/internal/storage"
)

const (
	shardMagic   = "SQS"
	shardVersion = 2

	walkedFlag, etagFlag, includedFlag, sideFlag, timeFlag = 1, 2, 4, 8, 16 // of a file
)

// A Shard is a chunk of a shared batch. It names files for a worker to read: several
// small ones, one, or a range of one. It is the payload of its task.
type Shard struct {
	Batch, Generation string
	Number            int
	// Last is the number of the last range of this shard's file. For whole files it is Number.
	Last           int
	Paths, NoCache bool
	Attended       bool   // as its batch is
	Digest         string // of the options and the files, but for the names that rows give them
	PageBytes      int    // about how large its pages of rows are
	Options        input.Options
	Files          []File
}

// A File is a part of a dataset, and what it was when the batch began.
type File struct {
	input.Part
	Path string // under the data root, with slashes
}

// Bytes returns how much input the shard has.
func (s *Shard) Bytes() (total int64) {
	for i := range s.Files {
		total += s.Files[i].Bytes()
	}
	return total
}

// Confine makes each file one under a data root.
func (s *Shard) Confine(root storage.Location) {
	for i := range s.Files {
		s.Files[i].Location = root.Confine(s.Files[i].Path)
	}
}

// Describe names the shard's files for a person.
func (s *Shard) Describe() string {
	switch first := &s.Files[0]; {
	case first.Layout != input.Whole:
		return fmt.Sprintf("%s, bytes %d to %d", first.Path, first.Start, first.End)
	case len(s.Files) > 1:
		return fmt.Sprintf("%d files, from %s to %s", len(s.Files), first.Path, s.Files[len(s.Files)-1].Path)
	default:
		return first.Path
	}
}

// Pack completes the shard's digest, and makes it ready to send.
func (s Shard) Pack() Packed {
	content := s.appendContent(nil)
	digest := xxhash.New()
	_, _ = digest.Write(content) // it cannot fail
	s.Digest = hex.EncodeToString(digest.Sum(nil))

	b := append([]byte(shardMagic), shardVersion)
	b = wire.AppendBytes(wire.AppendBytes(b, s.Batch), s.Generation)
	b = wire.AppendInt(wire.AppendInt(b, s.Number), wire.Flags(s.Paths, s.NoCache)|wire.Flags(s.Attended, false)*attendedFlag)
	b = wire.AppendInt(wire.AppendBytes(b, s.Digest), s.PageBytes)
	b = append(b, content...)
	for i := range s.Files {
		b = wire.AppendBytes(b, s.Files[i].Source)
	}
	header := Header{Batch: s.Batch, Generation: s.Generation, Number: s.Number, Digest: s.Digest}
	return Packed{Header: header, Payload: b, Data: b, InputBytes: s.Bytes(), Last: s.Last}
}

// appendContent encodes what the digest covers. Options go by name, and only if they are
// set, so a later one changes no digest, and a worker that does not know it can say so.
func (s *Shard) appendContent(b []byte) []byte {
	options := optionWords(s.Options)
	b = wire.AppendInt(wire.AppendInt(b, s.Last), len(options)/2)
	for _, word := range options {
		b = wire.AppendBytes(b, word)
	}
	b = wire.AppendInt(b, len(s.Files))
	for i := range s.Files {
		f := &s.Files[i]
		var problem string
		if f.Err != nil {
			problem = f.Err.Error()
		}
		b = wire.AppendBytes(wire.AppendBytes(b, f.Path), problem)
		flags := wire.Flags(f.Walked, f.ETag != "") | wire.Flags(f.Included, !f.Side.IsZero())<<2
		if !f.Modified.IsZero() {
			flags |= timeFlag
		}
		b = wire.AppendBytes(wire.AppendInt(b, flags), string(f.Layout))
		for _, n := range []int64{f.Size, int64(f.Ends), f.Start, f.End} {
			b = wire.AppendInt64(b, n)
		}
		if f.ETag != "" {
			b = wire.AppendBytes(b, f.ETag)
		}
		if !f.Modified.IsZero() {
			b = wire.AppendInt(wire.AppendInt64(b, f.Modified.Unix()), f.Modified.Nanosecond())
		}
		if side := f.Side; !side.IsZero() {
			for _, n := range append([]int{side.Threshold, wire.Flags(side.Negate, false), len(side.Answers)}, side.Answers...) {
				b = wire.AppendInt(b, n)
			}
		}
	}
	return b
}

func optionWords(o input.Options) (words []string) {
	for _, option := range input.ReadingOptions() {
		if value := option.Get(&o); value != "" {
			words = append(words, option.Name, value)
		}
	}
	return words
}

func setOption(o *input.Options, name, value string) (err error) {
	options := input.ReadingOptions()
	i := slices.IndexFunc(options, func(option input.Option) bool { return option.Name == name })
	switch c := &o.Crop; {
	case i < 0:
		return fmt.Errorf("%w (it has the option %.40q)", ErrNewer, name)
	case name == "crop": // it is not stored as it is typed
		_, err = fmt.Sscanf(value, "%d:%d,%d:%d", &c.Top, &c.Bottom, &c.Left, &c.Right)
	default:
		err = options[i].Set(o, value)
	}
	if err != nil {
		return fmt.Errorf("%w, or %w: %s: %w", wire.ErrDamaged, ErrNewer, name, err)
	}
	return nil
}

// DecodeShard reads the payload of a shard's task.
func DecodeShard(data []byte) (Shard, error) {
	d := newDecoder(data, shardMagic, shardVersion)
	s := Shard{Batch: d.Text(), Generation: d.Text(), Number: d.Size()}
	flags := d.Int()
	if flags&^(pathsFlag|noCacheFlag|attendedFlag) != 0 {
		d.Fail(ErrNewer)
	}
	s.Paths, s.NoCache, s.Attended = flags&pathsFlag != 0, flags&noCacheFlag != 0, flags&attendedFlag != 0
	s.Digest, s.PageBytes, s.Last = d.Text(), d.Size(), d.Size()
	for left := d.Size(); left > 0 && d.Err == nil; left-- {
		if err := setOption(&s.Options, d.Text(), d.Text()); err != nil {
			d.Fail(err)
		}
	}
	for left := d.Size(); left > 0 && d.Err == nil; left-- {
		f := File{Path: d.Text()}
		f.InWholeSeconds = !s.Attended // only a batch that is not attended may be read from copies
		if problem := d.Text(); problem != "" {
			f.Err = errors.New(problem)
		}
		flags := d.Int()
		if flags&^(walkedFlag|etagFlag|includedFlag|sideFlag|timeFlag) != 0 {
			d.Fail(ErrNewer)
		}
		f.Walked, f.Included, f.Layout = flags&walkedFlag != 0, flags&includedFlag != 0, input.Layout(d.Text())
		f.Size, f.Ends, f.Start, f.End = d.Int64(), uint64(d.Int64()), d.Int64(), d.Int64()
		if flags&etagFlag != 0 {
			f.ETag = d.Text()
		}
		if flags&timeFlag != 0 {
			f.Modified = time.Unix(d.Int64(), d.Int64())
		}
		if flags&sideFlag != 0 {
			f.Side.Threshold, f.Side.Negate = d.Size(), d.Int() != 0
			for answers := d.Size(); answers > 0 && d.Err == nil; answers-- {
				f.Side.Answers = append(f.Side.Answers, d.Int())
			}
		}
		s.Files = append(s.Files, f)
	}
	for i := range s.Files {
		s.Files[i].Source = d.Text()
	}
	if len(s.Files) == 0 || s.Last < s.Number {
		d.Fail(wire.ErrDamaged)
	}
	if err := d.End(); err != nil {
		return Shard{}, fmt.Errorf("cannot read the task: %w", err)
	}
	return s, nil
}

// A Closing is what is known of a shard once all of it has been read.
type Closing struct {
	Pages, Rows int
	// Continues means that the next shard goes on in the same file. Its indexes then count
	// on from Rows, and its lines from Lines.
	Continues bool
	Lines     int
}

// String returns the stored form: "<pages> <rows> <lines> <1 if it continues>".
func (c Closing) String() string {
	return fmt.Sprint(c.Pages, c.Rows, c.Lines, wire.Flags(c.Continues, false))
}

// ParseClosing reads the stored form.
func ParseClosing(text string) (Closing, error) {
	var c Closing
	if _, err := fmt.Sscan(text, &c.Pages, &c.Rows, &c.Lines, &c.Continues); err != nil {
		return c, fmt.Errorf("cannot read the end of a task: %w", wire.ErrDamaged)
	}
	return c, nil
}
