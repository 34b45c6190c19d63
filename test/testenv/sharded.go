package testenv

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Sharded proxy makes a Redis behave as a sharded Redis Enterprise does. That looks like a single
// server, but refuses a transaction, a script or an MSETNX whose keys lie in several slots.
type Sharded struct {
	Addr string
	// Refused has the name of each command that it has refused, a line each.
	Refused Buffer
}

// StartSharded takes keys with different hash tags for keys of different slots.
func StartSharded(t testing.TB, target string) *Sharded {
	s := new(Sharded)
	s.Addr = startRelay(t, target, s.forward)
	return s
}

func (s *Sharded) forward(client, server net.Conn) {
	var err error
	var tags []string // of the keys that must share a slot
	var inTransaction bool
	for in := bufio.NewReader(client); err == nil; {
		var words []string
		if words, err = readCommand(in); err != nil {
			return
		}
		name := strings.ToLower(words[0])
		if inTransaction = name == "multi" || inTransaction && name != "exec"; !inTransaction {
			tags = nil
		}
		for _, key := range boundKeys(name, words[1:], inTransaction) {
			tags = append(tags, hashTag.ReplaceAllString(key, "$1"))
		}
		if tags = slices.Compact(tags); len(tags) > 1 {
			fmt.Fprintln(&s.Refused, name)
			words = []string{"eval", `return redis.error_reply("CROSSSLOT Keys in request don't hash to the same slot")`, "0"}
		}
		command := fmt.Appendf(nil, "*%d\r\n", len(words))
		for _, word := range words {
			command = fmt.Appendf(command, "$%d\r\n%s\r\n", len(word), word)
		}
		_, err = server.Write(command)
	}
}

var hashTag = regexp.MustCompile(`(?s)^[^{]*\{([^}]+)\}.*`)

// boundKeys returns those of a command that must share a slot. Outside a transaction, MGET, MSET, DEL and EXISTS may have any.
func boundKeys(name string, args []string, inTransaction bool) (keys []string) {
	switch {
	case name == "eval" || name == "evalsha":
		return args[2:][:Must(strconv.Atoi(args[1]))]
	case name == "msetnx" || name == "mset" && inTransaction:
		for pair := range slices.Chunk(args, 2) {
			keys = append(keys, pair[0])
		}
		return keys
	case !inTransaction:
		return nil
	case slices.Contains([]string{"del", "unlink", "exists", "mget"}, name):
		return args
	}
	return args[:min(1, len(args))]
}

func readCommand(in *bufio.Reader) (words []string, _ error) {
	var count, length int
	_, err := fmt.Fscanf(in, "*%d\n", &count)
	for len(words) < count && err == nil {
		if _, err = fmt.Fscanf(in, "$%d\n", &length); err == nil {
			word := make([]byte, length+len("\r\n"))
			_, err = io.ReadFull(in, word)
			words = append(words, string(word[:length]))
		}
	}
	return words, err
}
