// Package ledger keeps the record of each batch: which chunks it has, which of them
// are committed, and their rows. docs/architecture.md describes its keys.
package ledger

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/batch/queue"
	"github.com/snakeq/snakeq/internal/batch/redisconn"
)

// The ledger's refusals. Trying again would not change them.
var (
	ErrUnknown    = errors.New("there is no such batch")
	ErrCancelled  = errors.New("the batch was cancelled")
	ErrMismatch   = errors.New("the input differs from what was submitted")
	ErrLostWrite  = errors.New("Redis has lost part of the batch, as it can in a failover") //nolint:staticcheck // Redis is a name
	ErrUnreadable = errors.New("cannot read the batch")
)

// A Ledger is safe for concurrent use.
type Ledger struct {
	conn  *redisconn.Conn
	queue *queue.Client
}

// New returns the ledger in conn's Redis.
func New(conn *redisconn.Conn, tasks *queue.Client) *Ledger { return &Ledger{conn, tasks} }

// A Format is the version of a batch's record.
type Format int

// The formats.
const (
	ByValue Format = 1 // its chunks hold grids
	Shared  Format = 2 // its chunks are shards, which name files
	Written Format = 3 // its chunks name files too, and workers write the rows to an output folder
)

// Formats lists the formats.
var Formats = []Format{ByValue, Shared, Written}

// NamesFiles reports whether workers read the files of such a batch. The data of each of its chunks is then the payload of its task.
func (f Format) NamesFiles() bool { return f == Shared || f == Written }

// Each format has two sets of "<name> <generation>", since a release cannot sweep or
// list sets that hold a later format. A generation that has left a set never returns, so
// pruning cannot race with a new batch of the same name.
const (
	allBatches        = "batches"
	unfinishedBatches = "unfinished"
)

func (f Format) set(name string) string { return "snakeq:v" + strconv.Itoa(int(f)) + ":" + name }

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// ValidName checks a batch's name, which goes into keys and task IDs as it is.
func ValidName(name string) bool { return len(name) <= 64 && nameSyntax.MatchString(name) }

// NewName returns a name for a batch that was given none.
func NewName() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// A Ref names one life of a batch.
type Ref struct{ Name, Generation string }

func (r Ref) member() string { return r.Name + " " + r.Generation }

// meta is the same key in every format, which keeps a name from being used twice.
func (r Ref) meta() string { return "snakeq:v1:batch:{" + r.Name + "}" }

func (r Ref) key(part string) string { return r.meta() + ":" + r.Generation + ":" + part }

func (r Ref) data(chunk int) string { return r.key("chunk:" + strconv.Itoa(chunk)) }

func (r Ref) page(id PageID) string { return r.key("page:" + id.field()) }

func (r Ref) taskPrefix() string { return r.Name + ":" + r.Generation + ":" }

// HasTask reports whether a task ID is one of the batch's.
func (r Ref) HasTask(id string) bool { return strings.HasPrefix(id, r.taskPrefix()) }

func number(s string) int { return int(redisconn.Number(s)) }
