package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/snakeq/snakeq/internal/storage"
)

// A TransientError is a failure that another try may not meet. No other is tried again.
type TransientError struct {
	Cause      error
	retryAfter time.Duration
	isQuota    bool // retryAfter is the time until a quota is renewed
}

func (e *TransientError) Error() string      { return e.Cause.Error() }
func (e *TransientError) Unwrap() error      { return e.Cause }
func (*TransientError) Is(target error) bool { return target == storage.ErrTransient }

// ErrCutShort is for a reply that ends too early.
var ErrCutShort = &TransientError{Cause: errors.New("the server's reply was cut short")}

// ErrEndlessList is for a list whose next page is missing, or has come before.
var ErrEndlessList = errors.New("the server says that its list goes on, but not where")

// A Refusal is a server's answer that it will not serve a request. It quotes no text of the server's, which could repeat a secret.
type Refusal struct {
	Status int
	Code   string // the server's name for the error, as SafeCode has passed it
	Detail string // is added to the text
}

var codeSyntax = regexp.MustCompile(`^[A-Za-z]{1,60}$`)

// SafeCode returns a server's name for an error if that is one word, and else "".
func SafeCode(code string) string { return codeSyntax.FindString(code) }

func (e Refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status)))
	if e.Code != "" {
		text += " (" + e.Code + ")"
	}
	return text + e.Detail
}

// Is knows fs.ErrNotExist and storage.ErrDenied.
func (e Refusal) Is(target error) bool {
	switch e.Status {
	case http.StatusNotFound, http.StatusGone:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == storage.ErrDenied
	}
	return false
}

// HasStatus reports whether an error is a Refusal with one of some statuses.
func HasStatus(err error, statuses ...int) bool {
	refusal, isRefusal := errors.AsType[Refusal](err)
	return isRefusal && slices.Contains(statuses, refusal.Status)
}
