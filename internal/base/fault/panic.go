package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A Panic is a bug that [Catch] has kept from ending the process.
type Panic struct {
	Value string
	Stack string
}

func (p *Panic) Error() string { return "snakeq has met a bug of its own: " + p.Value }

// Advice puts the stack into a log, and keeps it out of a batch's status.
func (p *Panic) Advice() string { return "please report it, with this stack:\n" + p.Stack }

// Catch returns f's error, or its panic as a *Panic. Every goroutine that handles a user's input runs
// under it, since neither asynq nor net/http recovers the goroutines that a handler starts.
func Catch(f func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Panic: // it was passed on from another goroutine
			err = value
		default:
			err = &Panic{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return f()
}

// Rethrow panics again if err is from a panic. It is for a reader whose errors would be taken for bad content.
func Rethrow(err error) {
	if p, isPanic := errors.AsType[*Panic](err); isPanic {
		panic(p)
	}
}
