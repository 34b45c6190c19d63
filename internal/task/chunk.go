package task

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/snakeq/snakeq/grid"
)

// Type is the asynq task type of a chunk.
const Type = "snakeq:chunk"

const chunkMagic = "SQC"

// A Header says where a chunk belongs.
type Header struct {
	Batch, Generation string
	Number            int
	Paths             bool
	Digest            string // of the grids, ids and expected answers; not of file names
	Count             int    // of grids, invalid ones included
	Size              int    // in bytes, of the grids and labels
}

// A Packed is a chunk that is ready to send.
type Packed struct {
	Header
	Payload  []byte
	RowsSize int // about how many bytes its rows will take
}

// A Builder collects the grids of one chunk after another.
type Builder struct {
	grids, labels []byte
	claims        []byte // the ids and expected answers, for the digest
	last          Label
	count, moves  int
}

// Count returns how many grids have been added.
func (b *Builder) Count() int { return b.count }

// Size returns the bytes added, but for file names and error texts: a resume
// must cut the same chunks wherever its files lie.
func (b *Builder) Size() int { return len(b.grids) + len(b.claims) }

// Add adds a grid, which is zero if the label has an error.
func (b *Builder) Add(l Label, g grid.Grid) {
	before := &b.last
	if b.count == 0 {
		before = nil
	}
	b.labels = l.append(b.labels, before)
	b.claims = (&Label{Index: 1, ID: l.ID, Expected: l.Expected}).append(b.claims, &Label{})
	b.grids = appendBytes(b.grids, g.PBM())
	b.last, b.count, b.moves = l, b.count+1, b.moves+g.Rows()+g.Cols()
}

// Pack completes h, appends the payload to buf, and empties the builder.
func (b *Builder) Pack(h Header, buf []byte) Packed {
	digest := sha256.New()
	digest.Write(appendInt(nil, b.count))
	digest.Write(b.grids)
	digest.Write(b.claims)
	h.Digest, h.Count, h.Size = hex.EncodeToString(digest.Sum(nil)[:16]), b.count, len(b.grids)+len(b.labels)

	flags, rowsSize := 0, len(b.labels)+b.count*answerSize
	if h.Paths {
		flags, rowsSize = 1, rowsSize+2*b.moves
	}
	buf = append(append(buf, chunkMagic...), version)
	buf = appendBytes(appendBytes(buf, h.Batch), h.Generation)
	buf = appendInt(appendInt(buf, h.Number), flags)
	buf = appendInt(appendInt(appendBytes(buf, h.Digest), h.Count), h.Size)
	buf = append(appendBytes(buf, b.labels), b.grids...)
	*b = Builder{grids: b.grids[:0], labels: b.labels[:0], claims: b.claims[:0]}
	return Packed{h, buf, rowsSize}
}

// A Chunk is a decoded payload, whose memory it shares.
type Chunk struct {
	Header
	Grids  []grid.Grid // the valid ones
	labels []byte
}

// Decode reads payload into c, and reuses c's list of grids.
func (c *Chunk) Decode(payload []byte) error {
	d := newDecoder(payload, chunkMagic)
	c.Header, c.labels, c.Grids = d.header(), d.bytes(), c.Grids[:0]
	for i := 0; i < c.Count && d.err == nil; i++ {
		if pbm := d.bytes(); len(pbm) > 0 {
			g, err := grid.FromPBM(pbm)
			if err != nil {
				d.fail(err)
			}
			c.Grids = append(c.Grids, g)
		}
	}
	if err := d.end(); err != nil {
		return fmt.Errorf("cannot read the task: %w", err)
	}
	return nil
}

// Release drops c's hold on its payload.
func (c *Chunk) Release() {
	clear(c.Grids)
	c.labels = nil
}

func (d *decoder) header() Header {
	return Header{
		Batch: d.string(), Generation: d.string(), Number: d.size(), Paths: d.int()&1 != 0,
		Digest: d.string(), Count: d.size(), Size: d.size(),
	}
}

// Describe returns a short line about a payload of any kind. Its first 200 bytes are enough.
func Describe(payload []byte) string {
	d := newDecoder(payload, chunkMagic)
	if h := d.header(); d.err == nil {
		noun := "grids"
		if h.Count == 1 {
			noun = "grid"
		}
		return fmt.Sprintf("batch %.64s, chunk %d, %d %s, %.1f KB", h.Batch, h.Number, h.Count, noun, float64(h.Size)/1024)
	}
	return "not a chunk that this snakeq knows"
}
