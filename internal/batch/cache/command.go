package cache

import (
	"encoding/hex"
	"slices"
	"sync"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/batch/task"
)

// A command is reusable memory for the words of commands with many keys.
type command struct {
	text  []byte
	ends  []int // of each word in text
	words []string
	args  []any // as go-redis takes them
}

var commands = sync.Pool{New: func() any { return new(command) }}

func newCommand() *command {
	c := commands.Get().(*command)
	c.text, c.ends = c.text[:0], c.ends[:0]
	return c
}

// endWord takes c.text with one more word appended.
func (c *command) endWord(text []byte) {
	c.text = text
	c.ends = append(c.ends, len(text))
}

func (c *command) addKey(h *grid.Hash) {
	c.endWord(hex.AppendEncode(append(c.text, task.EntryPrefix...), h[:]))
}

func (c *command) addEntry(a *task.Answer) {
	c.addKey(&a.Hash)
	c.endWord(a.AppendEntry(c.text))
}

// memory returns about what Redis spends on the entries.
func (c *command) memory() int64 { return int64(len(c.text) + len(c.ends)/2*keyOverhead) }

// finish returns commands of at most so many words each. The arguments are pointers into
// one string, since putting a string itself in an interface would allocate for each.
func (c *command) finish(name string, words int) [][]any {
	text, start := string(c.text), 0
	c.words = slices.Grow(c.words[:0], len(c.ends))
	for _, end := range c.ends {
		c.words = append(c.words, text[start:end])
		start = end
	}
	c.args = slices.Grow(c.args[:0], len(c.ends)+len(c.ends)/words+1)
	for i := range c.words {
		if i%words == 0 {
			c.args = append(c.args, name)
		}
		c.args = append(c.args, &c.words[i])
	}
	return slices.Collect(slices.Chunk(c.args, 1+words))
}
