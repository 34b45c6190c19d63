package reader

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/parquet/footer"
)

var errDamaged = footer.ErrDamaged

// A fileMeta has the fields of format.FileMetaData that are needed, in a tenth of its memory.
type fileMeta struct {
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
func readFooter(file io.ReaderAt, size int64) (*fileMeta, error) {
	f := new(fileMeta)
	_, err := footer.ReadFooter(file, size, f)
	f.Groups = slices.DeleteFunc(f.Groups, func(g rowGroup) bool { return g.Rows == 0 })
	return f, err
}
