package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
	"github.com/snakeq/snakeq/internal/parquetmeta"
)

const (
	maxPage          = 256 << 20
	maxPageHeader    = 16 << 20 // its statistics may hold two whole values
	maxPagesTogether = 1 << 30
	bufferSize       = 64 << 10
)

var errPageLimit = rowpack.Limit("a page is over the limit of 256 MB, or of 32 million values")

// pages reads one column of a row group, a page at a time.
type pages struct {
	*leaf
	chunk        *chunk
	section      *io.SectionReader
	in           *bufio.Reader
	offset       int64 // in section, of the next page
	entriesLeft  int64 // in later pages
	stored, open []byte
	// together counts the bytes of the columns that are read side by side, if this is one.
	together *int
	share    int

	// These are of the current page. An entry is a value, or a null or an empty list in its place.
	entries     int
	repetitions runs[byte]
	definitions runs[byte]
	dictionary  values
	own         values
	values      *values      // one of those two
	indexes     runs[uint32] // into the dictionary
	next        int          // of own
}

func (f *File) openPages(l *leaf, group *rowGroup) (*pages, error) {
	if len(group.Chunks) != len(f.leaves) {
		return nil, errDamaged
	}
	c := &group.Chunks[l.index].Chunk
	switch {
	case group.Chunks[l.index].OtherFile != "":
		return nil, errors.New("its data lies in another file")
	case c.start() < int64(len(parquetmeta.Magic)) || c.Size <= 0 || c.Size > f.size-c.start():
		return nil, errDamaged
	}
	p := &pages{leaf: l, chunk: c, section: io.NewSectionReader(f.file, c.start(), c.Size), entriesLeft: c.Values}
	p.in = bufio.NewReaderSize(p.section, int(min(c.Size, bufferSize)))
	p.dictionary.leaf, p.own.leaf = l, l
	return p, nil
}

// nextPage returns io.EOF at the end of the column.
func (p *pages) nextPage() error {
	for p.entries == 0 {
		if p.entriesLeft <= 0 {
			return io.EOF
		}
		header, err := p.readPage()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errDamaged
		}
		switch {
		case err != nil:
		case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid:
			err = p.takeDictionary(header)
		case header.Type == format.DataPage && header.DataPageHeader.Valid:
			err = p.takeFirstVersion(header)
		case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
			err = p.takeSecondVersion(header)
		case header.Type != format.IndexPage:
			err = errDamaged
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPage leaves the page's bytes in p.stored.
func (p *pages) readPage() (*format.PageHeader, error) {
	header := new(format.PageHeader)
	head, err := p.in.Peek(int(min(1<<10, p.section.Size()-p.offset)))
	if err != nil {
		return nil, err
	}
	length, err := parquetmeta.Decode(head, header)
	for errors.Is(err, io.ErrUnexpectedEOF) && int64(len(head)) < min(maxPageHeader, p.section.Size()-p.offset) {
		head = make([]byte, min(8*int64(len(head)), maxPageHeader, p.section.Size()-p.offset))
		if _, err := p.section.ReadAt(head, p.offset); err != nil {
			return nil, err
		}
		length, err = parquetmeta.Decode(head, header)
	}
	size := int(header.CompressedPageSize)
	p.offset += int64(length) + int64(size)
	switch {
	case err != nil:
		return nil, err
	case size < 0 || header.UncompressedPageSize < 0 || p.offset > p.section.Size():
		return nil, errDamaged
	case max(size, int(header.UncompressedPageSize)) > maxPage:
		return nil, errPageLimit
	}
	if err := p.reserve(size + int(header.UncompressedPageSize)); err != nil {
		return nil, err
	}
	p.stored = slices.Grow(p.stored[:0], size)[:size]
	if _, err = p.in.Discard(length); err == nil {
		_, err = io.ReadFull(p.in, p.stored)
	}
	if err == nil && header.CRC != 0 && crc32.ChecksumIEEE(p.stored) != uint32(header.CRC) {
		err = errors.New("a page's checksum is wrong")
	}
	return header, err
}

// reserve comes before the memory for a page is allocated. A column keeps that of its largest.
func (p *pages) reserve(bytes int) error {
	if p.together == nil || bytes <= p.share {
		return nil
	}
	*p.together, p.share = *p.together+bytes-p.share, bytes
	if *p.together > maxPagesTogether {
		return rowpack.Limit("the pages of its columns have more than 1 GB together, over the limit for keeping them: write the file with smaller pages")
	}
	return nil
}

func (p *pages) takeDictionary(header *format.PageHeader) error {
	data, err := decompress(p.chunk.Codec, p.stored, int(header.UncompressedPageSize), &p.open)
	if err != nil {
		return err
	}
	return p.dictionary.decode(data, format.Plain, 0)
}

func levelRuns(data []byte, highest int) runs[byte] {
	return runs[byte]{data: data, width: uint(bits.Len(uint(highest)))}
}

// cutSized splits off a stretch that begins with its length.
func cutSized(data []byte) (stretch, rest []byte, ok bool) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], true
}

func (p *pages) takeFirstVersion(header *format.PageHeader) error {
	h := &header.DataPageHeader.V
	data, err := decompress(p.chunk.Codec, p.stored, int(header.UncompressedPageSize), &p.open)
	cutLevels := func(highest int, how format.Encoding) runs[byte] {
		var levels []byte
		ok := true
		if highest > 0 {
			levels, data, ok = cutSized(data)
		}
		if err == nil && highest > 0 && how != format.RLE {
			err = errors.New("its levels have an encoding that Parquet has given up: write the file anew")
		} else if err == nil && !ok {
			err = errDamaged
		}
		return levelRuns(levels, highest)
	}
	p.repetitions = cutLevels(len(p.lists), h.RepetitionLevelEncoding)
	p.definitions = cutLevels(int(p.defined), h.DefinitionLevelEncoding)
	if err != nil {
		return err
	}
	return p.takeValues(data, h.Encoding, int(h.NumValues))
}

func (p *pages) takeSecondVersion(header *format.PageHeader) (err error) {
	h := &header.DataPageHeaderV2.V
	repetitions, levels := int(h.RepetitionLevelsByteLength), int(h.RepetitionLevelsByteLength)+int(h.DefinitionLevelsByteLength)
	if repetitions < 0 || levels < repetitions || levels > min(len(p.stored), int(header.UncompressedPageSize)) {
		return errDamaged
	}
	p.repetitions, p.definitions = levelRuns(p.stored[:repetitions], len(p.lists)), levelRuns(p.stored[repetitions:levels], int(p.defined))
	data := p.stored[levels:]
	if h.IsCompressed.V || !h.IsCompressed.Valid {
		if data, err = decompress(p.chunk.Codec, data, int(header.UncompressedPageSize)-levels, &p.open); err != nil {
			return err
		}
	}
	return p.takeValues(data, h.Encoding, int(h.NumValues))
}

func (p *pages) takeValues(data []byte, how format.Encoding, entries int) error {
	if entries < 0 || int64(entries) > p.entriesLeft {
		return errDamaged
	}
	p.entries, p.entriesLeft, p.values = entries, p.entriesLeft-int64(entries), &p.dictionary
	isBoolean := p.Type.V == format.Boolean
	if isBoolean {
		p.dictionary.count = 2 // false and true
	}
	switch {
	case len(data) == 0: // there are only nulls
		p.indexes = runs[uint32]{}
	case isBoolean && how == format.Plain:
		p.indexes = packedRuns[uint32](data, 1)
	case isBoolean && how == format.RLE:
		data, _, _ = cutSized(data) // without data, the first value fails
		p.indexes = runs[uint32]{data: data, width: 1}
	case isBoolean:
		return errDamaged
	case how != format.PlainDictionary && how != format.RLEDictionary: //nolint:staticcheck // older files have the first
		p.values, p.next = &p.own, 0
		return p.own.decode(data, how, entries)
	case data[0] > 32:
		return errDamaged
	default:
		p.indexes = runs[uint32]{data: data[1:], width: uint(data[0])}
	}
	return nil
}

// readIndexes says where in p.values the next values are. The caller must check that they are below its count.
func (p *pages) readIndexes(dst []uint32) bool {
	if p.values == &p.dictionary {
		return p.indexes.read(dst)
	}
	for i := range dst {
		dst[i] = uint32(p.next + i)
	}
	p.next += len(dst)
	return true
}
