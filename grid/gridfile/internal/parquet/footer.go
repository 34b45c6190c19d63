package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

// Magic begins and ends a Parquet file.
const Magic = "PAR1"

const maxFooter = 64 << 20

// A footer has the fields of format.FileMetaData that are needed, in a tenth of its memory.
type footer struct {
	Schema []format.SchemaElement `thrift:"2,required"`
	Groups []rowGroup             `thrift:"4,required"`
}

type rowGroup struct {
	Chunks []struct {
		OtherFile string `thrift:"1,optional"`
		Chunk     chunk  `thrift:"3,optional"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

// A chunk is one column of a row group.
type chunk struct {
	Codec      format.CompressionCodec `thrift:"4,required"`
	Values     int64                   `thrift:"5,required"`
	Size       int64                   `thrift:"7,required"`
	Data       int64                   `thrift:"9,required"`
	Dictionary int64                   `thrift:"11,optional"`
}

func (c *chunk) start() int64 {
	if c.Dictionary > 0 && c.Dictionary < c.Data {
		return c.Dictionary
	}
	return c.Data
}

// readFooter leaves out the row groups that have no rows.
func readFooter(file io.ReaderAt, size int64) (*footer, error) {
	var end [4 + len(Magic)]byte
	if size < int64(len(end)+len(Magic)) {
		return nil, io.ErrUnexpectedEOF
	}
	if _, err := file.ReadAt(end[:], size-int64(len(end))); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	switch {
	case string(end[4:]) != Magic:
		return nil, errors.New("the file does not end as Parquet does: it is cut short, or is no Parquet")
	case length > size-int64(len(end)+len(Magic)):
		return nil, errDamaged
	case length > maxFooter:
		return nil, rowpack.Limit("the footer is over the size limit of 64 MB")
	}
	data := make([]byte, length)
	if _, err := file.ReadAt(data, size-int64(len(end))-length); err != nil {
		return nil, err
	}
	f := new(footer)
	if _, err := decodeThrift(data, f); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errDamaged
	} else if err != nil {
		return nil, err
	}
	f.Groups = slices.DeleteFunc(f.Groups, func(g rowGroup) bool { return g.Rows == 0 })
	return f, nil
}
