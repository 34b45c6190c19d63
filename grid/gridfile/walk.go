package gridfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/source"
)

func (r *Reader) list(name string) error {
	if name == "-" {
		r.add(Part{Source: name, Size: -1})
		return nil
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		before := len(r.files)
		r.walk(name, []fs.FileInfo{info})
		if len(r.files) == before {
			r.add(Part{Source: name, Err: fmt.Errorf("the folder %w", errNoGrid)})
		}
	case info.Mode().IsRegular():
		r.add(Part{Source: name, Size: info.Size()})
	default:
		r.add(Part{Source: name, Size: -1})
	}
	return nil
}

// listURL treats a prefix as a folder.
func (r *Reader) listURL(client *source.Client, url string) error {
	l, err := client.List(r.ctx, url)
	switch {
	case errors.Is(err, source.ErrUnusable), errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", l.Name, err)
	case err != nil:
		return readError(l.Name, err)
	}
	before, walked := len(r.files), l.Prefix != ""
	for _, object := range l.Objects {
		name := object.Name()
		if beneath := strings.TrimPrefix(name, l.Prefix); walked && (hidden(beneath) || notGrids(beneath)) {
			r.skipped.Add(1)
			continue
		}
		r.add(Part{Source: name, Size: object.Size, Walked: walked, link: source.LinkTo(object)})
	}
	if len(r.files) == before {
		r.add(Part{Source: l.Name, Err: fmt.Errorf("the folder %w", errNoGrid)})
	}
	return nil
}

// walk follows links, but not back into one of the folders above.
func (r *Reader) walk(dir string, above []fs.FileInfo) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.add(Part{Source: dir, Err: readError(dir, err)})
	}
	for _, e := range entries {
		name := strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + e.Name()
		info, err := os.Stat(name)
		isDir := err == nil && info.IsDir()
		switch {
		case hidden(e.Name()), !isDir && notGrids(e.Name()):
			r.skipped.Add(1)
		case err != nil && e.Type()&fs.ModeSymlink != 0:
			r.add(Part{Source: name, Err: err}) // a link that leads nowhere will do so again
		case err != nil:
			r.add(Part{Source: name, Err: readError(name, err)})
		case info.Mode().IsRegular():
			r.add(Part{Source: name, Size: info.Size(), Walked: true})
		case isDir && !slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			r.walk(name, append(above, info))
		default:
			r.skipped.Add(1)
		}
	}
}

func (r *Reader) add(p Part) {
	r.files = append(r.files, p)
	switch {
	case r.size < 0 || p.Size < 0:
		r.size = -1
	case p.Layout == Whole:
		r.size += p.Size
	default:
		r.size += p.End - p.Start
	}
}

// hidden reports whether any part of a slash-separated name is hidden.
func hidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "__MACOSX" || strings.HasPrefix(part, ".") && part != "." && part != ".." {
			return true
		}
	}
	return false
}

var (
	gridExtensions  = strings.Fields(".json .jsonl .ndjson .csv .tsv .txt .map .pbm .pgm .pnm .png .npy .npz")
	otherExtensions = strings.Fields(".md .rst .yaml .yml .scen .toml .ini .cfg .xml .html .pdf .svg .log .lock .sh .cff .bib")
	otherStems      = strings.Fields("readme license licence copying notice authors changelog citation makefile requirements")
)

// notGrids reports whether a file's name says plainly that it holds no grids.
func notGrids(name string) bool {
	ext := extension(name)
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(name)), ".")
	stem, _, _ = strings.Cut(stem, "-") // LICENSE-MIT
	prose := ext == ".txt" || !slices.Contains(gridExtensions, ext)
	return slices.Contains(otherExtensions, ext) || prose && slices.Contains(otherStems, stem)
}

// extension returns a name's extension in lower case, without that of its compression.
func extension(name string) string {
	name = strings.ToLower(name)
	return path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"))
}
