package outdir

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/fault"
	"github.com/snakeq/snakeq/internal/storage"
	"github.com/snakeq/snakeq/internal/task"
)

// All that is not an output lies in one hidden folder.
const (
	ownFolder       = ".snakeq"
	markFile        = ownFolder + "/mark"
	receiptFolder   = ownFolder + "/receipts"
	temporaryFolder = ownFolder + "/tmp"

	// version is that of marks and receipts.
	version = 3
)

// A mark says that a folder is snakeq's, and what is written into it.
type mark struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Base is a URL, or a path from the folder itself.
	Base    string  `json:"base"`
	Options Options `json:"options"`
}

// A Folder is an output folder that is open, and has a mark.
type Folder struct {
	dir  *storage.OutputDir
	name string // for messages
	mark mark
}

// ErrOtherFolder is for a folder that is not the one that a task was made for.
var ErrOtherFolder = errors.New("it is not the folder of this batch")

// Open opens the folder that has a path under a root, and an id in its mark.
func Open(root, path, id string) (*Folder, error) {
	f, err := open(root, path)
	if err == nil && f.mark.ID != id {
		f.Close()
		return nil, fault.Mark(fmt.Errorf("%s has another id in its mark", f.name), ErrOtherFolder)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Mark(err, ErrOtherFolder)
	}
	return f, err
}

// open returns fs.ErrNotExist if there is no such folder, or it has no mark.
func open(root, path string) (_ *Folder, err error) {
	f := &Folder{name: filepath.Join(root, filepath.FromSlash(path))}
	if f.dir, err = storage.OpenOutputDir(root, path); err != nil {
		return nil, fmt.Errorf("cannot open the output folder %s: %w", f.name, err)
	}
	if err := f.readMark(); err != nil {
		f.Close()
		return nil, fmt.Errorf("cannot read %s: %w", f.show(markFile), err)
	}
	return f, nil
}

// Close closes the folder.
func (f *Folder) Close() { _ = f.dir.Close() } // nothing is written through it

// show names a file of the folder for a person.
func (f *Folder) show(name string) string { return filepath.Join(f.name, filepath.FromSlash(name)) }

func (f *Folder) cannotWrite(name string, cause error) error {
	return fmt.Errorf("cannot write %s: %w", f.show(name), storage.Cause(cause))
}

// errEmptyMark is for a mark whose writer has died.
var errEmptyMark = fault.Mark(errors.New("it is empty"), fs.ErrNotExist)

func (f *Folder) readMark() error {
	const patience, pause = 2 * time.Second, 20 * time.Millisecond
	data, err := f.dir.ReadFile(markFile)
	for start := time.Now(); err == nil && len(data) == 0; data, err = f.dir.ReadFile(markFile) {
		if time.Since(start) > patience {
			return errEmptyMark
		}
		time.Sleep(pause) // another process has just created it
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &f.mark); f.mark.Version <= version && (err != nil || f.mark.Version < version || f.mark.ID == "") {
		return refusef("it is damaged; use another folder")
	}
	// An option that this release does not know would change the outputs.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if strict.Decode(&f.mark) != nil || f.mark.Version > version {
		return refusef("%w", task.ErrNewer)
	}
	return nil
}

// findMark returns the mark of a folder. That is nil for one that may be given a mark.
func findMark(name string) (*mark, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return nil, refusef("the output folder %s is a file", name)
	}
	var files []string
	var listErr error
	f, err := open(name, ".")
	if errors.Is(err, fs.ErrNotExist) {
		// Files that are listed may be a rival's, which has only just made its mark.
		if files, listErr = visibleFiles(name); len(files) > 0 {
			f, err = open(name, ".")
		}
	}
	switch {
	case err == nil:
		f.Close()
		return &f.mark, nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case listErr != nil && !errors.Is(listErr, fs.ErrNotExist):
		return nil, listErr
	case len(files) > 0:
		return nil, refusef("the output folder %s has files that snakeq did not write, such as %s; name a new or empty one", name, files[0])
	}
	return nil, nil
}

func visibleFiles(name string) (files []string, _ error) {
	dir, err := storage.OpenOutputDir(name, ".")
	if err == nil {
		defer dir.Close()
		files, err = dir.VisibleFiles()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the output folder %s: %w", name, err)
	}
	return files, nil
}

// createMark makes a folder, and gives it a mark with a new id. It returns the one that it has then, which may be a rival's.
func createMark(name string, m mark) (_ *mark, err error) {
	f := &Folder{name: name}
	if f.dir, err = storage.CreateOutputDir(name); err != nil {
		return nil, f.cannotWrite(".", err)
	}
	defer f.Close()
	if errors.Is(f.readMark(), errEmptyMark) {
		err = f.dir.Remove(markFile)
	}
	m.ID = strings.ToLower(rand.Text())
	data, _ := json.MarshalIndent(m, "", "  ") // it has only texts and numbers
	if err = cmp.Or(err, f.dir.MakeFolder(ownFolder)); err == nil {
		err = f.dir.WriteNewFile(markFile, append(data, '\n'))
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = f.readMark()
	}
	if err != nil {
		return nil, f.cannotWrite(markFile, err)
	}
	return &f.mark, nil
}

// digest makes a name for a file from some texts.
func digest(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return hex.EncodeToString(sum[:16])
}

// newTemporary names a file that is to become an output.
func newTemporary(output string) string {
	return temporaryFolder + "/" + digest(output) + "-" + rand.Text()[:12]
}

// removeTemporaries removes the temporary files whose output, by its digest, is wanted. A writer that still has one starts again.
func (f *Folder) removeTemporaries(isWanted func(digest string) bool) error {
	names, err := f.dir.Names(temporaryFolder)
	for _, name := range names {
		// A hidden one has lost its process in the moment before it would have lost its name.
		if output, _, _ := strings.Cut(name, "-"); err == nil && (isWanted(output) || storage.IsHidden(name)) {
			err = f.dir.Remove(temporaryFolder + "/" + name)
		}
	}
	if err != nil {
		return f.cannotWrite(temporaryFolder, err)
	}
	return nil
}
