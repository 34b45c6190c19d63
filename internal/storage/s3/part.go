package s3

import (
	"io"
	"sync"
)

// A part is the bytes of one request of an upload. It takes its memory in blocks, so a small one takes little.
type part struct {
	blocks []*block
	size   int
}

const blockSize = 256 << 10

type block [blockSize]byte

var blocks = sync.Pool{New: func() any { return new(block) }}

func (p *part) add(data []byte) {
	for len(data) > 0 {
		if p.size%blockSize == 0 {
			p.blocks = append(p.blocks, blocks.Get().(*block))
		}
		n := copy(p.blocks[p.size/blockSize][p.size%blockSize:], data)
		p.size, data = p.size+n, data[n:]
	}
}

// ReadAt does not check for the end, since the section reader around it does.
func (p *part) ReadAt(data []byte, offset int64) (n int, _ error) {
	for at := int(offset); n < len(data); at = int(offset) + n {
		n += copy(data[n:], p.blocks[at/blockSize][at%blockSize:])
	}
	return n, nil
}

func (p *part) reader() *io.SectionReader { return io.NewSectionReader(p, 0, int64(p.size)) }

func (p *part) free() {
	for _, b := range p.blocks {
		blocks.Put(b)
	}
	*p = part{}
}
