package task

// A Kind is what the tasks of a batch have to do. Its value is stored, and names their queues.
type Kind string

// The kinds of batch.
const (
	KindByValue Kind = "grids"  // each task is a chunk, whose grids lie in Redis
	KindShared  Kind = "files"  // each is a shard, which names files
	KindWritten Kind = "folder" // each names files too, and its worker writes the rows to an output folder
)

// Kinds lists them.
var Kinds = []Kind{KindByValue, KindShared, KindWritten}

// NamesFiles reports whether workers read the files of such a batch. Its tasks may then take any time.
func (k Kind) NamesFiles() bool { return k != KindByValue }
