package redisconn

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/snakeq/snakeq/internal/base/fault"
)

// An error is Redis's only if it has the type of a reply, or of a failed connection. Any other may quote a user's file names.
// Within a reply, causes are told apart by their words, since Redis 6.2 puts a script's error in the middle of its own.

// notReadyWords mark the replies of a server that cannot serve a key yet.
var notReadyWords = []string{"LOADING ", "BUSY ", "MASTERDOWN ", "MOVED ", "ASK ", "a node that is not online"}

// errAway marks a failed connection whose type has been lost.
var errAway = errors.New("Redis cannot be reached")

// awayErrors are the failures of a connection, beside those of the type net.OpError.
var awayErrors = []error{errAway, errNoAnswer, io.EOF, io.ErrUnexpectedEOF, net.ErrClosed, context.DeadlineExceeded, redis.ErrPoolTimeout}

// A reply is an error of Redis's that go-redis has not made.
type reply string

func (r reply) Error() string { return string(r) }

// RedisError implements redis.Error.
func (reply) RedisError() {}

// The kinds of trouble with a server.
var (
	ErrUnavailable = errors.New("Redis is unavailable")
	ErrRefused     = errors.New("Redis cannot be used")
)

var errNoAnswer = errors.New("no answer in time")

// errClientLimit stands for that reply. It must not have the type of one, which go-redis would pass over when it connects.
var errClientLimit = errors.New("ERR " + clientLimitWord + " reached")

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
	wrongTypeWord   = "WRONGTYPE "
	deniedWord      = "NOPERM "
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
	{wrongTypeWord, false, "the data in Redis is damaged",
		`another program has overwritten a key of snakeq's; if it is a batch's, "snakeq rm BATCH" removes it`},
	{"NOAUTH ", false, "Redis wants a password", passwordAdvice},
	{"WRONGPASS ", false, "Redis refuses the password", passwordAdvice},
	{deniedWord, false, "Redis denies this user a command or a key", passwordAdvice + ", and the user's ACL rule"},
	{"CLUSTERDOWN ", true, "the Cluster is down", `if no replica takes over, start the master again; "redis-cli --cluster check" says which`},
	{"TRYAGAIN ", true, movingName, movingAdvice},
	{"access a non local key", true, movingName, movingAdvice},
	{"SELECT is not allowed in cluster mode", false, "this is a Cluster, which has only database 0", "take the number out of the address"},
}

func causeOf(err error) (cause, bool) {
	i := slices.IndexFunc(causes, func(c cause) bool { return replies(err, c.word) })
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
	isAway := func(kind error) bool { return errors.Is(err, kind) }
	return slices.ContainsFunc(awayErrors, isAway) || errors.As(err, new(*net.OpError)) || replies(err, notReadyWords...)
}

// IsFull reports whether Redis refused a command for lack of memory.
func IsFull(err error) bool { return replies(err, fullWord) }

// IsWrongType reports whether a command has met a key that another program has overwritten.
func IsWrongType(err error) bool { return replies(err, wrongTypeWord) }

// IsDenied reports whether the user's ACL rule forbids a command or a key.
func IsDenied(err error) bool { return replies(err, deniedWord) }

// IsTransient reports whether waiting may cure err. An error that is not listed here is permanent.
func IsTransient(err error) bool {
	c, _ := causeOf(err)
	return c.isTransient || IsAway(err)
}

// replies reports whether an error is a reply of Redis's that has one of some words.
func replies(err error, words ...string) bool {
	if errors.Is(err, errClientLimit) {
		return mentions(errClientLimit, words...)
	}
	said, isReply := errors.AsType[redis.Error](err)
	return isReply && mentions(said, words...)
}

// awayWords are in the texts of failed connections.
var awayWords = []string{
	"dial tcp", "read tcp", "write tcp", "dial unix", "read unix", "write unix", ": EOF", "unexpected EOF",
	"connection refused", "connection reset", "broken pipe", "i/o timeout", "use of closed network connection",
	"context deadline exceeded", "connection pool timeout", allSentinelsWords,
}

const allSentinelsWords = "all sentinels specified"

// Retype gives an error of asynq's its type back. asynq keeps only the text of what it wraps, and adds none of a user's.
func Retype(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	said := reply(err.Error())
	if _, isKnown := causeOf(said); !isKnown && mentions(err, awayWords...) {
		return fault.Mark(fault.Mark(err, errAway), ErrUnavailable)
	}
	return said
}

func mentions(err error, words ...string) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
