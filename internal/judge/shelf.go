package judge

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/snakeq/snakeq/internal/storage"
)

// A shelf is first written, and then read. Its first bytes stay in memory, and the rest go to a temporary file.
type shelf struct {
	room   int // in memory
	memory []byte
	file   *storage.Temporary
	writer *bufio.Writer
	size   int64
}

const shelfBuffer = 64 << 10

func (s *shelf) put(data []byte) (err error) {
	s.size += int64(len(data))
	if s.size <= int64(s.room) {
		s.memory = append(s.memory, data...)
		return nil
	}
	if s.file == nil {
		if s.file, err = storage.CreateTemporary(""); err != nil {
			return err
		}
		s.writer = bufio.NewWriterSize(s.file, shelfBuffer)
	}
	_, err = s.writer.Write(data)
	return err
}

// flush follows the last put.
func (s *shelf) flush() error {
	if s.file == nil {
		return nil
	}
	return s.writer.Flush()
}

// get reads what one put has written at an offset.
func (s *shelf) get(data []byte, offset int64) error {
	inMemory := int64(len(s.memory))
	if offset < inMemory {
		copy(data, s.memory[offset:])
	} else if _, err := s.file.ReadAt(data, offset-inMemory); err != nil {
		return unreadShelf(err)
	}
	return nil
}

func (s *shelf) reader() *bufio.Reader {
	inFile := io.NewSectionReader(s.file, 0, s.size-int64(len(s.memory)))
	return bufio.NewReaderSize(io.MultiReader(bytes.NewReader(s.memory), inFile), shelfBuffer)
}

func (s *shelf) close() {
	if s.file != nil {
		s.file.Close()
	}
}

func unreadShelf(err error) error { return fmt.Errorf("reading a temporary file: %w", err) }
