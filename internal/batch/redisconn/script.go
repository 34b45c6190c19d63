package redisconn

import (
	_ "embed"
	"strings"

	"github.com/redis/go-redis/v9"
)

//go:embed prelude.lua
var prelude string

// NewScript joins Lua sources, after the functions of prelude.lua.
func NewScript(sources ...string) *redis.Script {
	var code strings.Builder
	for line := range strings.Lines(prelude + strings.Join(sources, "")) {
		// A script in a transaction is sent whole each time. Empty lines keep the line numbers.
		if strings.HasPrefix(strings.TrimSpace(line), "--") {
			line = "\n"
		}
		code.WriteString(line)
	}
	return redis.NewScript(code.String())
}
