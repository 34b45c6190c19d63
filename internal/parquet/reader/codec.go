package reader

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // only an option could be wrong
	return decoder
})

// decompress gives exactly size bytes, in buf if they fit. It calls the libraries behind
// parquet-go's codecs, since those grow their output without a bound.
func decompress(codec format.CompressionCodec, data []byte, size int, buf *[]byte) ([]byte, error) {
	if codec == format.Uncompressed || len(data) == 0 {
		return data, nil
	}
	*buf = slices.Grow((*buf)[:0], size+1)[:size] // the assembly of lz4 writes to a nil slice
	out, isWhole := *buf, false
	switch codec {
	case format.Snappy:
		if stated, err := snappy.DecodedLen(data); err == nil && stated == size {
			_, err = snappy.Decode(out, data)
			isWhole = err == nil
		}
	case format.Zstd:
		got, err := zstdDecoder().DecodeAll(data, out[:0])
		out, isWhole = got, err == nil && len(got) == size
	case format.Gzip:
		r, err := gzip.NewReader(bytes.NewReader(data))
		isWhole = err == nil && readExactly(r, out)
	case format.Brotli:
		isWhole = readExactly(brotli.NewReader(bytes.NewReader(data)), out)
	case format.Lz4Raw, format.Lz4:
		isWhole = codec == format.Lz4 && hadoopLZ4(data, out) || rawLZ4(data, out)
	default:
		return nil, fmt.Errorf("the codec %v is not read: write the file with Snappy or zstd", codec)
	}
	if !isWhole {
		return nil, errDamaged
	}
	return out, nil
}

// readExactly reads on to the end, where a checksum is checked.
func readExactly(r io.Reader, out []byte) bool {
	if _, err := io.ReadFull(r, out); err != nil {
		return false
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return extra == 0 && err == nil
}

func rawLZ4(data, out []byte) bool {
	n, err := lz4.UncompressBlock(data, out)
	return err == nil && n == len(out)
}

// hadoopLZ4 reads blocks that each begin with their two sizes.
func hadoopLZ4(data, out []byte) bool {
	for len(data) >= 8 {
		plain, packed := int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:]))
		data = data[8:]
		if plain > int64(len(out)) || packed > int64(len(data)) || !rawLZ4(data[:packed], out[:plain]) {
			return false
		}
		data, out = data[packed:], out[plain:]
	}
	return len(data)+len(out) == 0
}
