package disk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/storage"
)

// A draft is an output of an outputDir. It lies in temporaryFolder until it is whole.
type draft struct {
	openFile
	dir             outputDir
	temporary, name string
}

const temporaryFolder = storage.OwnFolder + "/tmp"

// temporaryPrefix begins the names of the temporary files of an output.
func temporaryPrefix(output string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(output)) }

// temporaryName finds those names. NFS keeps files of its own among them, for the ones that are removed while they are open.
var temporaryName = regexp.MustCompile(`^[0-9a-f]{16}-\w+$`)

func (d outputDir) Create(_ context.Context, name string) (storage.Destination, error) {
	temporary := temporaryFolder + "/" + temporaryPrefix(name) + "-" + rand.Text()[:12]
	file, err := d.createNew(temporary)
	if err != nil {
		return nil, err
	}
	markInUse(file)
	if old, err := d.root.Lstat(name); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return &draft{openFile: &eagerFile{File: file}, dir: d, temporary: temporary, name: name}, nil
}

func (f *draft) Sync() error { return lostIfGone(f.openFile.Sync()) }

func (f *draft) Commit() (storage.Stamp, error) {
	stamp, err := f.commit()
	return stamp, lostIfGone(err)
}

func (f *draft) commit() (stamp storage.Stamp, err error) {
	if err := syncAndClose(f.openFile); err != nil {
		return stamp, err
	}
	// The stamp is taken only now, since some mounts set a file's time when it is closed.
	if stamp, err = f.dir.stamp(f.temporary); err != nil {
		return stamp, err
	}
	if err := f.dir.makeFolderOf(f.name); err != nil {
		return stamp, err
	}
	return stamp, explain(f.dir.root.Rename(f.temporary, f.name))
}

// lostIfGone recognises the errors for a temporary file that another process has removed.
func lostIfGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE) {
		return storage.ErrOutputLost
	}
	return err
}

func (*draft) Interrupt() bool { return true }

func (f *draft) Abort() (kept string) {
	f.Close()
	_ = f.dir.root.Remove(f.temporary) // a later run sees to one that stays
	return ""
}

func (f *draft) LocalName() string  { return filepath.Join(f.dir.root.Name(), f.name) }
func (f *draft) TempDir() string    { return filepath.Dir(f.Name()) }
func (*draft) MayLeaveTraces() bool { return true }

func (d outputDir) RemoveUnfinished(_ context.Context, names []string) error {
	isChosen := make(map[string]bool, len(names))
	for _, name := range names {
		isChosen[temporaryPrefix(name)] = true
	}
	return d.removeTemporaries(func(name string) bool {
		prefix, _, _ := strings.Cut(name, "-")
		return isChosen[prefix]
	})
}

func (d outputDir) RemoveAbandoned() error {
	return d.removeTemporaries(func(name string) bool {
		file, err := d.root.Open(temporaryFolder + "/" + name)
		if err != nil {
			return false
		}
		defer file.Close()
		return !isInUse(file)
	})
}

func (d outputDir) removeTemporaries(isChosen func(name string) bool) error {
	names, err := d.list(temporaryFolder)
	for _, name := range names {
		if temporaryName.MatchString(name) && isChosen(name) {
			_ = d.root.Remove(temporaryFolder + "/" + name) // NFS and Windows keep one that is open, for a later run to remove
		}
	}
	return err
}
