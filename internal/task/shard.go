package task

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/grid/gridfile"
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
	Digest         string // of the options and the files, but for the names that rows give them
	PageBytes      int    // about how large its pages of rows are
	Options        gridfile.Options
	Files          []File
}

// A File is a part of a dataset, and what it was when the batch began.
type File struct {
	gridfile.Part
	Path string // under the data root, with slashes
	// These complete its stamp.
	Ends uint64
	ETag string

	isDecoded bool // so another process has listed it
}

// Stamp returns what the file must still be.
func (f *File) Stamp() storage.Stamp {
	return storage.Stamp{Size: f.Size, Modified: f.Modified, Ends: f.Ends, ETag: f.ETag, InWholeSeconds: f.isDecoded}
}

// SetStamp takes that of the file as it is now.
func (f *File) SetStamp(s storage.Stamp) {
	f.Size, f.Modified, f.Ends, f.ETag = s.Size, s.Modified, s.Ends, s.ETag
}

// Bytes returns how much of the file is the shard's.
func (f *File) Bytes() int64 {
	if f.Layout == gridfile.Whole {
		return max(f.Size, 0)
	}
	return f.End - f.Start
}

// Bytes returns how much input the shard has.
func (s *Shard) Bytes() (total int64) {
	for i := range s.Files {
		total += s.Files[i].Bytes()
	}
	return total
}

// Describe names the shard's files for a person.
func (s *Shard) Describe() string {
	switch first := &s.Files[0]; {
	case first.Layout != gridfile.Whole:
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
	b = appendBytes(appendBytes(b, s.Batch), s.Generation)
	b = appendInt(appendInt(b, s.Number), packFlags(s.Paths, s.NoCache))
	b = appendInt(appendBytes(b, s.Digest), s.PageBytes)
	b = append(b, content...)
	for i := range s.Files {
		b = appendBytes(b, s.Files[i].Source)
	}
	header := Header{Batch: s.Batch, Generation: s.Generation, Number: s.Number, Digest: s.Digest}
	return Packed{Header: header, Payload: b, Data: b, InputBytes: s.Bytes(), Last: s.Last}
}

// appendContent encodes what the digest covers. Options go by name, and only if they are
// set, so a later one changes no digest, and a worker that does not know it can say so.
func (s *Shard) appendContent(b []byte) []byte {
	options := optionWords(s.Options)
	b = appendInt(appendInt(b, s.Last), len(options)/2)
	for _, word := range options {
		b = appendBytes(b, word)
	}
	b = appendInt(b, len(s.Files))
	for i := range s.Files {
		f := &s.Files[i]
		var problem string
		if f.Err != nil {
			problem = f.Err.Error()
		}
		b = appendBytes(appendBytes(b, f.Path), problem)
		flags := packFlags(f.Walked, f.ETag != "") | packFlags(f.Included, !f.Side.IsZero())<<2
		if !f.Modified.IsZero() {
			flags |= timeFlag
		}
		b = appendBytes(appendInt(b, flags), string(f.Layout))
		for _, n := range []int64{f.Size, int64(f.Ends), f.Start, f.End} {
			b = appendInt64(b, n)
		}
		if f.ETag != "" {
			b = appendBytes(b, f.ETag)
		}
		if !f.Modified.IsZero() {
			b = appendInt(appendInt64(b, f.Modified.Unix()), f.Modified.Nanosecond())
		}
		if side := f.Side; !side.IsZero() {
			for _, n := range append([]int{side.Threshold, packFlags(side.Negate, false), len(side.Answers)}, side.Answers...) {
				b = appendInt(b, n)
			}
		}
	}
	return b
}

func optionWords(o gridfile.Options) (words []string) {
	for _, option := range gridfile.ReadingOptions() {
		if value := option.Get(&o); value != "" {
			words = append(words, option.Name, value)
		}
	}
	return words
}

func setOption(o *gridfile.Options, name, value string) (err error) {
	options := gridfile.ReadingOptions()
	i := slices.IndexFunc(options, func(option gridfile.Option) bool { return option.Name == name })
	switch c := &o.Crop; {
	case i < 0:
		return fmt.Errorf("%w (it has the option %.40q)", ErrNewer, name)
	case name == "crop": // it is not stored as it is typed
		_, err = fmt.Sscanf(value, "%d:%d,%d:%d", &c.Top, &c.Bottom, &c.Left, &c.Right)
	default:
		err = options[i].Set(o, value)
	}
	if err != nil {
		return fmt.Errorf("%w, or %w: %s: %w", errDamaged, ErrNewer, name, err)
	}
	return nil
}

// DecodeShard reads the payload of a shard's task.
func DecodeShard(data []byte) (Shard, error) {
	d := newDecoder(data, shardMagic, shardVersion)
	s := Shard{Batch: d.string(), Generation: d.string(), Number: d.size()}
	flags := d.int()
	if flags&^(pathsFlag|noCacheFlag) != 0 {
		d.fail(ErrNewer)
	}
	s.Paths, s.NoCache = flags&pathsFlag != 0, flags&noCacheFlag != 0
	s.Digest, s.PageBytes, s.Last = d.string(), d.size(), d.size()
	for left := d.size(); left > 0 && d.err == nil; left-- {
		if err := setOption(&s.Options, d.string(), d.string()); err != nil {
			d.fail(err)
		}
	}
	for left := d.size(); left > 0 && d.err == nil; left-- {
		f := File{Path: d.string(), isDecoded: true}
		if problem := d.string(); problem != "" {
			f.Err = errors.New(problem)
		}
		flags := d.int()
		if flags&^(walkedFlag|etagFlag|includedFlag|sideFlag|timeFlag) != 0 {
			d.fail(ErrNewer)
		}
		f.Walked, f.Included, f.Layout = flags&walkedFlag != 0, flags&includedFlag != 0, gridfile.Layout(d.string())
		f.Size, f.Ends, f.Start, f.End = d.int64(), uint64(d.int64()), d.int64(), d.int64()
		if flags&etagFlag != 0 {
			f.ETag = d.string()
		}
		if flags&timeFlag != 0 {
			f.Modified = time.Unix(d.int64(), d.int64())
		}
		if flags&sideFlag != 0 {
			f.Side.Threshold, f.Side.Negate = d.size(), d.int() != 0
			for answers := d.size(); answers > 0 && d.err == nil; answers-- {
				f.Side.Answers = append(f.Side.Answers, d.int())
			}
		}
		s.Files = append(s.Files, f)
	}
	for i := range s.Files {
		s.Files[i].Source = d.string()
	}
	if len(s.Files) == 0 || s.Last < s.Number {
		d.fail(errDamaged)
	}
	if err := d.end(); err != nil {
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
	return fmt.Sprint(c.Pages, c.Rows, c.Lines, packFlags(c.Continues, false))
}

// ParseClosing reads the stored form.
func ParseClosing(text string) (Closing, error) {
	var c Closing
	if _, err := fmt.Sscan(text, &c.Pages, &c.Rows, &c.Lines, &c.Continues); err != nil {
		return c, fmt.Errorf("cannot read the end of a shard: %w", errDamaged)
	}
	return c, nil
}
