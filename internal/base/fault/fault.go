// Package fault has what errors carry beside their text: a kind that callers can match, a place in
// a file, the stack of a panic, and advice about snakeq's commands. Only a command prints that
// advice, since it would mislead the user of another program.
package fault

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Mark returns an error that reads as err, and is both err and kind.
func Mark(err, kind error) error { return &marked{err, kind} }

type marked struct{ err, kind error }

func (m *marked) Error() string        { return m.err.Error() }
func (m *marked) Unwrap() error        { return m.err }
func (m *marked) Is(target error) bool { return target == m.kind }

// Advise returns an error that reads as err, and has advice for [Explain].
func Advise(err error, advice string) error { return &advised{err, advice} }

type advised struct {
	err    error
	advice string
}

func (a *advised) Error() string  { return a.err.Error() }
func (a *advised) Unwrap() error  { return a.err }
func (a *advised) Advice() string { return a.advice }

// Explain returns an error's text, and then each piece of its advice on a line of its own. Any error in its tree
// that has a method Advice gives a piece. Errors that are joined get a line each. Any other line end
// comes from a user's text, and is spelled out.
func Explain(err error) string { return strings.Join(addAdvice(textLines(err), err), "\n") }

func textLines(err error) (lines []string) {
	if joined, is := err.(interface{ Unwrap() []error }); is && err.Error() == errors.Join(joined.Unwrap()...).Error() {
		for _, part := range joined.Unwrap() {
			lines = append(lines, textLines(part)...)
		}
		return lines
	}
	return []string{strings.ReplaceAll(err.Error(), "\n", `\n`)}
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWord quotes a text so that it can be pasted into a shell as one word.
func ShellWord(text string) string {
	if shellSafe.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func addAdvice(lines []string, err error) []string {
	switch e := err.(type) { //nolint:errorlint // this walks the whole tree
	case interface{ Unwrap() error }:
		lines = addAdvice(lines, e.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			lines = addAdvice(lines, part)
		}
	}
	if e, has := err.(interface{ Advice() string }); has && e.Advice() != "" && !slices.Contains(lines, e.Advice()) {
		lines = append(lines, e.Advice())
	}
	return lines
}
