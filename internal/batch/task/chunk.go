package task

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/wire"
)

const (
	chunkMagic = "SQC"
	maxSize    = 512 << 20 // Redis holds no longer string
)

// MaxHeader bounds what a chunk takes beyond its Size.
const MaxHeader = 200

// A Header says where a chunk belongs. It begins the chunk's data, and alone it
// is the payload of the chunk's task.
type Header struct {
	Batch, Generation string
	Number            int
	Paths, NoCache    bool
	Digest            string // of the grids, ids and expected answers; not of file names
	Count             int    // of grids, invalid ones included
	Size              int    // in bytes, of the grids and labels
}

// A Packed is a chunk or a shard that is ready to send.
type Packed struct {
	Header
	Payload  []byte // of its task; Data begins with it
	Data     []byte
	Buffer   []byte // what Data lies in, to be used again
	RowsSize int    // about how many bytes its rows will take

	// These are a shard's.
	InputBytes int64
	Last       int
}

// A Builder collects the grids of one chunk after another, each after a Start.
type Builder struct {
	Paths bool // rows are going to have routes

	buf      []byte // room for the header, then the grids
	labels   []byte
	last     Label
	count    int
	claims   []byte // the ids and expected answers, for the digest
	rowsSize int
}

// Start begins a chunk in buf, which may be nil.
func (b *Builder) Start(buf []byte) {
	b.buf = slices.Grow(buf[:0], MaxHeader)[:MaxHeader]
	b.labels, b.claims, b.count, b.rowsSize = b.labels[:0], b.claims[:0], 0, 0
}

// Count returns how many grids have been added.
func (b *Builder) Count() int { return b.count }

// Size returns the bytes added, but for file names and error texts: a resume
// must cut the same chunks wherever its files lie.
func (b *Builder) Size() int { return len(b.buf) - MaxHeader + len(b.claims) }

// Add adds a grid, which is zero if the label has an error.
func (b *Builder) Add(l Label, g grid.Grid) {
	before, size := &b.last, len(b.labels)
	if b.count == 0 {
		before = nil
	}
	b.labels = l.append(b.labels, before)
	b.last.Source, b.last.Member, b.last.Index = l.Source, l.Member, l.Index
	b.count++
	b.rowsSize += len(b.labels) - size + RowSize(g, b.Paths)
	b.claims = (&Label{Index: 1, ID: l.ID, Expected: l.Expected}).append(b.claims, &Label{})
	b.buf = wire.AppendBytes(b.buf, g.PBM())
}

// Pack completes h, and ends the chunk without moving its grids.
func (b *Builder) Pack(h Header) Packed {
	// The digest is there to catch a mistaken resume, not an attacker, who could write to Redis anyway.
	digest := xxhash.New()
	for _, part := range [][]byte{wire.AppendInt(nil, b.Count()), b.buf[MaxHeader:], b.claims} {
		_, _ = digest.Write(part) // it cannot fail
	}
	buf := append(b.buf, b.labels...) //nolint:gocritic // the buffer passes to the caller
	h.Digest, h.Count, h.Size = hex.EncodeToString(digest.Sum(nil)), b.Count(), len(buf)-MaxHeader
	header := h.Append(nil)
	data := buf[MaxHeader-len(header):]
	copy(data, header)
	return Packed{Header: h, Payload: header, Data: data, Buffer: buf, RowsSize: b.rowsSize}
}

// A Chunk is decoded data, whose memory it shares.
type Chunk struct {
	Header
	Grids  []grid.Grid // the valid ones
	Labels []Label
}

// Decode reads data into c, and reuses c's lists.
func (c *Chunk) Decode(data []byte) error {
	d := newDecoder(data, chunkMagic, firstVersion)
	c.Header, c.Grids = decodeHeader(&d), c.Grids[:0]
	if len(d.Rest) != c.Size {
		d.Fail(wire.ErrDamaged)
	}
	for i := 0; i < c.Count && d.Err == nil; i++ {
		if pbm := d.Bytes(); len(pbm) > 0 {
			g, err := grid.FromPBM(pbm)
			if err != nil {
				d.Fail(err)
			}
			c.Grids = append(c.Grids, g)
		}
	}
	c.Labels = c.Labels[:0]
	valid := 0
	for label := (Label{}); len(c.Labels) < c.Count && d.Err == nil; {
		label.next(&d)
		c.Labels = append(c.Labels, label)
		if label.Error == "" {
			valid++
		}
	}
	if valid != len(c.Grids) {
		d.Fail(wire.ErrDamaged)
	}
	if err := d.End(); err != nil {
		return fmt.Errorf("cannot read the task's grids: %w", err)
	}
	return nil
}

// Append encodes the header.
func (h Header) Append(b []byte) []byte {
	b = append(append(b, chunkMagic...), firstVersion)
	b = wire.AppendBytes(wire.AppendBytes(b, h.Batch), h.Generation)
	b = wire.AppendInt(wire.AppendInt(b, h.Number), wire.Flags(h.Paths, h.NoCache))
	return wire.AppendInt(wire.AppendInt(wire.AppendBytes(b, h.Digest), h.Count), h.Size)
}

// DecodeHeader reads the header that data begins with.
func DecodeHeader(data []byte) (Header, error) {
	d := newDecoder(data, chunkMagic, firstVersion)
	h := decodeHeader(&d)
	if h.Size > maxSize {
		d.Fail(wire.ErrDamaged)
	}
	if d.Err != nil {
		return Header{}, fmt.Errorf("cannot read the task: %w", d.Err)
	}
	return h, nil
}

func decodeHeader(d *wire.Decoder) Header {
	h := Header{Batch: d.Text(), Generation: d.Text(), Number: d.Size()}
	flags := d.Int()
	h.Paths, h.NoCache = flags&pathsFlag != 0, flags&noCacheFlag != 0
	h.Digest, h.Count, h.Size = d.Text(), d.Size(), d.Size()
	return h
}
