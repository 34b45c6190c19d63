package gridfile

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid/gridfile/internal/keyed"
)

func (s *reading) readZip(in *bufio.Reader, e entry) error {
	// An .npz is a zip by form, but one dataset by meaning. A workbook is no archive at all.
	if e.depth == 1 && hasEnding(e.name, ".xlsx", ".ods", ".docx") {
		return fmt.Errorf("the file %w: %s", errNoGrid, workbookAdvice)
	}
	if e.depth > 1 || e.depth == 1 && extension(e.name) != ".npz" {
		return errNestedArchive
	}
	return s.withWhole(in, e, func(whole *io.SectionReader) error {
		archive, err := zip.NewReader(whole, whole.Size())
		if err != nil {
			return err
		}
		if advice := documentAdvice(archive); advice != "" {
			return fmt.Errorf("the file %w: %s", errNoGrid, advice)
		}
		return s.readMembers(s.membersOf(archive, e), e)
	})
}

// documentAdvice is for a zip that is one program's document.
func documentAdvice(archive *zip.Reader) string {
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix("/"+f.Name, "/"+name) })
	}
	switch {
	case has("_rels/.rels") && has("[Content_Types].xml"), has("mimetype") && has("content.xml"):
		return workbookAdvice
	case has("data.pkl") && has("version"):
		return "it is a PyTorch file" + arrayAdvice
	}
	return ""
}

func (s *reading) membersOf(archive *zip.Reader, e entry) (members []*member) {
	wanted := s.wantedArrays(archive, e)
	for _, f := range archive.File {
		switch {
		case f.FileInfo().IsDir():
		case f.Mode()&fs.ModeSymlink != 0 || s.kindOfArray(f) < wanted:
			s.skip(s.nameOf(memberName(e, f.Name)))
		default:
			members = append(members, s.newMember(f.Name, int64(f.UncompressedSize64), func() (io.ReadCloser, error) {
				if f.Flags&1 != 0 {
					return nil, errors.New("the member is encrypted")
				}
				return f.Open()
			}))
		}
	}
	return members
}

// wantedArrays returns the kind of name that the grids of an .npz have, whose members are its keys.
func (s *reading) wantedArrays(archive *zip.Reader, e entry) keyed.Kind {
	isOther := func(f *zip.File) bool { return path.Ext(f.Name) != ".npy" || strings.Contains(f.Name, "/") }
	switch {
	case extension(e.name) == ".zip" || slices.ContainsFunc(archive.File, isOther):
		return keyed.Other
	case s.opts.Key != "":
		return keyed.Grid
	case len(s.include) > 0 && !e.included:
		return keyed.Other
	}
	best := keyed.Other
	for _, f := range archive.File {
		best = max(best, s.kindOfArray(f))
	}
	return best
}

func (s *reading) kindOfArray(f *zip.File) keyed.Kind {
	if kind := s.rules.KindOf([]byte(strings.TrimSuffix(f.Name, ".npy"))); !kind.IsLabel() {
		return kind
	}
	return keyed.Other
}
