package disk

import (
	"os"
	"sync"
)

// eagerBytes is how much is written before a sync is started.
const eagerBytes = 8 << 20

// An eagerFile is synced in the background while it is written, so that the sync at its end has little left to wait for.
type eagerFile struct {
	*os.File
	unsynced int
	// syncing is held during each sync. The system reports a failed write to only one of them, so failure keeps it.
	syncing sync.Mutex
	failure error
}

func (f *eagerFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	f.unsynced += n
	if f.unsynced >= eagerBytes && f.syncing.TryLock() {
		f.unsynced = 0
		go func() { _ = f.syncAndUnlock() }()
	}
	return n, err
}

func (f *eagerFile) Sync() error {
	f.syncing.Lock()
	return f.syncAndUnlock()
}

// Close waits for a sync, which would keep the file open, and so keep Windows and NFS from removing it.
func (f *eagerFile) Close() error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	return f.File.Close()
}

func (f *eagerFile) syncAndUnlock() error {
	defer f.syncing.Unlock()
	if f.failure == nil {
		f.failure = f.File.Sync()
	}
	return f.failure
}
