package redisconn

import (
	_ "embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

//go:embed prelude.lua
var prelude string

// Args are the arguments of a script, by name. go-redis sends this type of map as pairs.
type Args = map[string]any

// A Script is put together when it is first used, which spares every other command the time.
type Script func() *redis.Script

// NewScript joins some of the files lua/NAME.lua, after the functions of prelude.lua.
func NewScript(files fs.FS, names ...string) Script {
	return sync.OnceValue(func() *redis.Script {
		source := prelude
		for _, name := range names {
			text, err := fs.ReadFile(files, "lua/"+name+".lua")
			if err != nil {
				panic(err) // the files are built in
			}
			source += string(text)
		}
		return redis.NewScript(withoutComments(source))
	})
}

// withoutComments is there because a script in a transaction is sent whole each time. Empty lines keep the line numbers.
func withoutComments(source string) string {
	var code strings.Builder
	for line := range strings.Lines(source) {
		if strings.HasPrefix(strings.TrimSpace(line), "--") {
			line = "\n"
		}
		code.WriteString(line)
	}
	return code.String()
}
