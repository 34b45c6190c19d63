package redisconn

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Errors are told apart by their text, because asynq flattens those that it wraps,
// and Redis 6.2 puts a script's error in the middle of its own.

// awayWords mark a server that cannot be reached, or is not ready yet.
var awayWords = []string{
	"dial tcp", "read tcp", "write tcp", "dial unix", "read unix", "write unix", ": EOF", "unexpected EOF",
	"connection refused", "connection reset", "broken pipe", "i/o timeout", "use of closed network connection",
	"context deadline exceeded", "connection pool timeout", "all sentinels specified",
	"LOADING ", "BUSY ", "MASTERDOWN ", "MOVED ", "a node that is not online",
}

// The kinds of trouble with a server.
var (
	ErrUnavailable = errors.New("Redis is unavailable")
	ErrRefused     = errors.New("Redis cannot be used")
)

var errNoAnswer = errors.New("no answer in time")

// A cause is a known reason for which Redis refuses a command.
type cause struct {
	word        string
	isTransient bool // a failover, or the server's operator, may end it while a job waits
	name        string
	advice      string // for a command to print
}

const (
	fullWord        = "OOM command not allowed"
	clientLimitWord = "max number of clients"
	readOnlyWord    = "READONLY "
	passwordAdvice  = "check the user and password in the URL, or in SNAKEQ_REDIS_PASSWORD"
	movingName      = "the Cluster is moving a slot"
	movingAdvice    = `if that does not end, run "redis-cli --cluster fix"`
)

var causes = []cause{
	{clientLimitWord, true, "Redis is at its client limit", "raise its maxclients, or stop some of its clients"},
	{"MISCONF ", true, "Redis cannot save to its disk, and so refuses writes", "free space on its disk or mend its permissions; its log says which"},
	{readOnlyWord, true, "Redis is a read-only replica", "name its master with --redis"},
	{"NOREPLICAS ", true, "Redis has too few replicas to accept writes", "bring a replica back, or lower its min-replicas-to-write"},
	{fullWord, false, "Redis is full", `free memory with "snakeq rm BATCH" or "snakeq cache clear", or raise its maxmemory`},
	{"WRONGTYPE ", false, "the data in Redis is damaged", `another program has overwritten a key of snakeq's; if it is a batch's, "snakeq rm BATCH" removes it`},
	{"NOAUTH ", false, "Redis wants a password", passwordAdvice},
	{"WRONGPASS ", false, "Redis refuses the password", passwordAdvice},
	{"NOPERM ", false, "Redis denies this user a command or a key", passwordAdvice + ", and the user's ACL rule"},
	{"CLUSTERDOWN ", true, "the Cluster is down", `if no replica takes over, start the master again; "redis-cli --cluster check" says which`},
	{"TRYAGAIN ", true, movingName, movingAdvice},
	{"access a non local key", true, movingName, movingAdvice},
	{"SELECT is not allowed in cluster mode", false, "this is a Cluster, which has only database 0", "take the number out of the address"},
}

func causeOf(err error) (cause, bool) {
	i := slices.IndexFunc(causes, func(c cause) bool { return mentions(err, c.word) })
	if i < 0 {
		return cause{}, false
	}
	return causes[i], true
}

// A refusal is an error of Redis's with its meaning, and what to do. It is a single layer,
// because go-redis unwraps the error of a new connection once.
type refusal struct {
	cause
	err error
}

func (r *refusal) Error() string  { return r.name + " (" + r.err.Error() + ")" }
func (r *refusal) Unwrap() error  { return r.err }
func (r *refusal) Advice() string { return r.advice }

func (r *refusal) Is(kind error) bool {
	if r.isTransient {
		return kind == ErrUnavailable
	}
	return kind == ErrRefused
}

// explain adds the meaning to an error that has a known one.
func explain(err error) error {
	if err == nil || errors.As(err, new(*refusal)) {
		return err
	}
	if c, known := causeOf(err); known {
		return &refusal{c, err}
	}
	return err
}

// IsAway reports whether err means that Redis cannot be reached, or is not ready yet.
func IsAway(err error) bool {
	if err == nil {
		return false
	}
	if _, refused := causeOf(err); refused {
		return false
	}
	_, isAsk := redis.IsAskError(err)
	return isAsk || errors.As(err, new(*net.OpError)) || errors.Is(err, io.EOF) || errors.Is(err, errNoAnswer) ||
		errors.Is(err, context.DeadlineExceeded) || mentions(err, awayWords...)
}

// IsFull reports whether Redis refused a command for lack of memory.
func IsFull(err error) bool { return mentions(err, fullWord) }

// IsTransient reports whether waiting may cure err. An error that is not listed here is permanent.
func IsTransient(err error) bool {
	c, _ := causeOf(err)
	return c.isTransient || IsAway(err)
}

func mentions(err error, words ...string) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
