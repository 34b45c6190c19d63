package footer

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// Magic begins and ends a Parquet file.
const Magic = "PAR1"

const maxFooter = 64 << 20

// A Footer is the metadata at the end of a file, as it is stored.
type Footer struct {
	// Start is its offset, and so the size of all that comes before it.
	Start int64
	data  []byte
}

// ReadFooter reads a file's footer, and decodes the fields that into has.
func ReadFooter[T any](file io.ReaderAt, size int64, into *T) (Footer, error) {
	var end [4 + len(Magic)]byte
	if size < int64(len(end)+len(Magic)) {
		return Footer{}, io.ErrUnexpectedEOF
	}
	if _, err := file.ReadAt(end[:], size-int64(len(end))); err != nil {
		return Footer{}, err
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	switch {
	case string(end[4:]) != Magic:
		return Footer{}, errors.New("the file does not end as Parquet does: it is cut short, or is no Parquet")
	case length > size-int64(len(end)+len(Magic)):
		return Footer{}, ErrDamaged
	case length > maxFooter:
		return Footer{}, fault.Content{Cause: "the footer is over the size limit of 64 MB", GivenUp: "the file"}
	}
	f := Footer{Start: size - int64(len(end)) - length, data: make([]byte, length)}
	if _, err := file.ReadAt(f.data, f.Start); err != nil {
		return Footer{}, err
	}
	_, err := Decode(f.data, into)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrDamaged
	}
	return f, err
}
